"""What a newcomer sees before asking for anything."""

from zipfile import ZipFile

import pytest
import spacy
from playwright.sync_api import expect

from conceptx_hub.app.serving.checks import checked_plan
from conceptx_hub.app.tabs import comments, prompts, trace
from conceptx_hub.app.tabs.recorded import recorded
from conceptx_hub.llm.local import CPU_MODEL
from conceptx_hub.prompts import concepts
from conceptx_hub.prompts.results import Explanation
from conceptx_hub.tracing.results import Trace
from tests.app.tabs.steps import EXAMPLE_PANELS, click, download, fill, open_tab, panel, upload

RECORD = "Run: python -m scripts.record_examples"


@pytest.mark.parametrize("tagged", [True, False])
def test_the_recorded_explanation_is_of_the_tabs_inputs(tagged, monkeypatch):
    if not tagged:
        monkeypatch.setattr(concepts, "language", lambda blank=spacy.blank("en"): blank)  # noqa: B008
    plan = checked_plan(**prompts.FIRST)
    llm, [result] = recorded(Explanation, plan)
    assert (llm, tuple(one.prompt for one in result.coalitions)) == (CPU_MODEL, plan.prompts), RECORD
    assert result.main_concept.text == "happy"


def test_the_recorded_trace_is_of_the_tabs_inputs():
    plan, _ = trace.read_request(trace.FIRST)
    llm, traces = recorded(Trace, plan)
    assert (llm, traces[0].response) == (CPU_MODEL, plan.response), RECORD
    assert [one.text for one in traces[0].sources] == [one.text for one in plan.sources], RECORD
    assert [one.finding for one in traces] == ["supported", "supported", "unsupported"]


@pytest.mark.slow
def test_the_recordings_are_what_the_llm_gives(conceptx):
    """Precision differs between processors, and may change a response's words."""
    plan = checked_plan(**prompts.FIRST)
    [then], now = recorded(Explanation, plan)[1], conceptx.run(plan)
    assert (now.top.text, now.top.value) == (then.top.text, pytest.approx(then.top.value, abs=0.08)), RECORD
    plan, _ = trace.read_request(trace.FIRST)
    assert [one.summary for one in conceptx.tracer.run(plan)] == [one.summary for one in recorded(Trace, plan)[1]]


def test_each_tab_opens_on_a_working_example_without_a_request(visit, url, explainer, echoing):
    page, asked = visit("about:blank", within=[url], viewport={"width": 390, "height": 844}), []
    page.on("request", lambda request: "/queue/" in request.url and asked.append(request.url))
    page.goto(url)
    for tab, name in EXAMPLE_PANELS.items():
        open_tab(page, tab)
        expect(panel(page, name, "result").locator(".cx-output")).to_be_in_viewport()
    with ZipFile(download(page, "All (ZIP)")) as archive:
        assert "Of multilingual, on example.csv" in archive.read("audit/report.html").decode()

    for tab, box, text in [
        ("Comments", "Comment", comments.EXAMPLES["An insult"]),
        ("Prompts", "Prompt", prompts.FIRST["prompt"]),
        ("Trace", "Reply", trace.FIRST["reply"]),
    ]:
        open_tab(page, tab)
        stale = panel(page, EXAMPLE_PANELS[tab]).locator(".cx-stale")
        expect(page.get_by_role("textbox", name=box).first).to_have_value(text)
        expect(stale).to_be_hidden()
        fill(page, box, "Something else.")
        expect(stale).to_be_visible()
        fill(page, box, text)
        expect(stale).to_be_hidden()
    expect(panel(page, "comment")).to_contain_text(f"Scored by the model “{explainer.name}”")
    expect(page.locator(".cx-recorded")).to_have_text(["Example, recorded with SmolLM2-135M-Instruct."] * 2)
    panel(page, "trace").locator(".cx-sentences").get_by_text("A ticket costs").click()
    expect(panel(page, "trace").locator("mark[data-kind=source]")).to_have_text(["Tickets cost 12 euros."])
    assert not asked

    # The served LLM only echoes, and neither response may be the recorded LLM's.
    open_tab(page, "Prompts")
    click(page, "Use its opposite")
    responses = panel(page, "steering").locator(".cx-response")
    expect(responses).to_have_text(["Describe a happy day.", "Describe an unhappy day."])


def test_a_change_of_theme_keeps_the_comment_and_the_table(page):
    fill(page, "Comment", "Half a thought")
    upload(page, "scores", [["text"], ["You idiot."]])
    click(page, "Score the file")
    panel(page, "scores", "result")
    for theme, dark in [("Dark", 1), ("Light", 0), ("Dark", 1), ("System", 0)]:
        page.locator("footer").get_by_role("button", name="Settings").click()
        click(page.locator(".theme-buttons"), theme)
        expect(page.locator(".theme-button")).to_have_count(0)
        expect(page.locator("body.dark")).to_have_count(dark)
        assert ("__theme=dark" in page.url, "view=" in page.url) == (dark, False)
    expect(page.get_by_role("textbox", name="Comment").first).to_have_value("Half a thought")
    expect(panel(page, "scores").locator("[data-shows=text]")).to_have_text(["You idiot."])
