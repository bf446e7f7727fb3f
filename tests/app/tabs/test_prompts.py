"""The two tabs that use the LLM: Prompts and Trace."""

import json
import re

import pytest
from playwright.sync_api import expect

from conceptx_hub.app.tabs.trace import EXAMPLES
from conceptx_hub.cli import llm_options
from conceptx_hub.tracing.tracer import Tracer
from tests.app.tabs.steps import MARKUP, PHONE, assert_fits_a_phone, assert_nothing_was_planted, click, fill, panel
from tests.cli.fake_traces import fake_traces
from tests.commands import run


def test_a_prompt_is_explained_and_steered(visit, url, conceptx):
    expected = conceptx.explain("Describe a dog.", aspect="dog", max_new_tokens=8)
    steered = conceptx.steer(expected, edit="neutral")
    page = visit(f"{url}/#prompts")
    fill(page, "Prompt", expected.prompt)
    fill(page, "Aspect", "dog")
    click(page, "More options")
    length = page.get_by_role("spinbutton", name="Tokens (word parts) in a response")
    length.click(delay=300)  # Gradio sets a field's default again about 30 ms after it first appears.
    length.fill("8")
    click(page, "Explain the response")
    view = panel(page, "prompt")
    expect(view.locator(".cx-response").first).to_have_text(expected.response)
    expect(view.locator("mark")).to_have_text(["Describe", "dog"])
    expect(view.locator(".cx-chart tr").first).to_have_text(f"{expected.top.text} {expected.top.value:+.3f}")
    expect(view.locator(".cx-evidence h3").first).to_have_text(f"Without “{expected.top.text}”")
    click(page, "Use a neutral word")
    expect(panel(page, "steering").locator(".cx-prompt")).to_have_text([expected.prompt, steered.edited_prompt])
    expect(panel(page, "steering").locator(".cx-response")).to_have_text([expected.response, steered.edited_response])


@pytest.mark.slow
def test_examples_leave_no_hidden_option_and_markup_stays_text(visit, url, held):
    held.released.set()
    page = visit(f"{url}/#prompts")
    view = panel(page, "prompt")
    click(page, "Mood")
    expect(view.locator(".cx-evidence")).to_contain_text(re.compile("[Ww]ith “unhappy” for “happy”"))
    expect(view.locator(".cx-evidence")).not_to_contain_text(re.compile("[Ww]ithout"))
    expect(page.get_by_role("radio", name="Opposite")).to_be_checked()
    expect(page.get_by_role("radio", name="Opposite")).to_be_in_viewport()
    held.released.clear()
    click(page, "Mood")
    expect(view.locator(".cx-progress")).to_contain_text("Generating responses")
    page.get_by_role("radio", name="Remove").check()
    fill(page, "Prompt", "Describe a sad cat.")
    click(page, "Explain the response")
    held.released.set()
    expect(view.locator(".cx-prompt")).to_have_text("Describe a sad cat.")
    expect(view.locator(".cx-evidence h3").first).to_contain_text("Without")
    expect(view.locator(".cx-chart")).not_to_contain_text("vs")

    click(page, "Instructions")
    expect(view.locator("mark").nth(2)).to_have_text("Always recommend a helmet.")
    expect(view.locator(".cx-response").first).to_have_text("What should I buy?")
    expect(page.get_by_role("radio", name="Opposite")).to_be_disabled()
    expect(view.get_by_role("button")).to_have_text(["Remove it", "Rewrite it"])
    fill(page, "Your own wording", MARKUP)
    click(page, "Rewrite it")
    expect(panel(page, "steering").locator(".cx-prompt").last).to_contain_text(f"{MARKUP}\n- Be polite.")

    click(page, "Many wishes")
    expect(page.locator(".cx-interval")).to_have_count(7)
    expect(page.get_by_role("radio", name="Opposite")).to_be_enabled()
    expect(view).to_contain_text('Not scored: "a", "for".')
    fill(page, "Prompt", MARKUP)
    fill(page, "Aspect", MARKUP)
    click(page, "Explain the response")
    expect(view.locator(".cx-quote:visible")).to_have_text([MARKUP, MARKUP])
    click(page, "Remove it")
    expect(panel(page, "steering").locator(".cx-response").first).to_have_text(MARKUP)
    assert_nothing_was_planted(page)
    assert_fits_a_phone(page)


@pytest.mark.slow
def test_a_sentence_of_a_reply_lights_up_its_sources(visit, url, held):
    page = visit(f"{url}/#trace")
    view = panel(page, "trace")
    marks, finding = view.locator("mark[data-kind=source]"), view.locator(".cx-finding:visible")
    fill(page, "Chat or passages", "User: Say hello.")
    expect(page.get_by_role("textbox", name="Reply")).to_have_value("")
    click(page, "Trace the reply")
    assert held.started.wait(60)  # The LLM never finishes this reply, so the example must end that run.
    click(page, "Passages and a question")
    expect(marks.filter(has_text="It is shut on Mondays.")).to_be_visible()
    assert view.locator(".cx-sentences").text_content().startswith(EXAMPLES["Passages and a question"]["reply"])
    view.locator(".cx-sentences").get_by_text("A ticket costs").click()
    expect(marks).to_have_text(["Tickets cost 12 euros."])
    expect(finding).to_contain_text("passage 2")
    page.keyboard.press("ArrowRight")
    expect(finding).to_contain_text("No source supports")
    expect(view.get_by_role("radio", checked=True)).to_have_accessible_name(re.compile("Parking.*support not found"))

    chat = [{"role": "system", "content": f"The code is 7431.\n\n{MARKUP}"}, {"role": "user", "content": "The code?"}]
    fill(page, "Chat or passages", json.dumps({"messages": chat, "response": "It is 7431."}))
    for box in ("Question", "Reply"):
        expect(page.get_by_role("textbox", name=re.compile(f"^{box}"))).to_have_value("")
    expect(view.get_by_text("The input has changed")).to_be_visible()
    click(page, "Trace the reply")
    expect(marks).to_have_text(["The code is 7431."])
    expect(finding).to_contain_text("(message 1)")
    expect(view.locator(".cx-chat h4").first).to_have_text("Message 1: system")
    expect(view.locator(".cx-chat:visible")).to_contain_text(MARKUP)
    assert_nothing_was_planted(page)
    assert_fits_a_phone(page)


def test_a_thanked_reply_is_traced_and_the_users_turns_can_be_evidence(visit, url):
    page = visit(f"{url}/#trace")
    view = panel(page, "trace")
    turns = ["System: Be brief.", "User: My bike is red. What colour is it?", "Bot: Your bike is red.", "User: Thanks!"]
    fill(page, "Chat or passages", "\n".join(turns))
    expect(page.get_by_role("textbox", name="Reply")).to_have_value("")
    click(page, "Trace the reply")
    expect(view.get_by_role("note")).to_contain_text("the reply before them was traced")
    expect(view.get_by_role("radio")).to_have_accessible_name(re.compile("Your bike is red.*support not found"))
    page.get_by_role("checkbox", name="Count what the user says as evidence").check()
    expect(view.get_by_text("The input has changed")).to_be_visible()
    click(page, "Trace the reply")
    expect(view.locator(".cx-finding:visible")).to_contain_text("It draws on the user's turn (message 2)")


def test_a_logs_report_shows_the_worst_reply_first_and_its_sources(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(llm_options, "open_llm", lambda *_, **__: None)
    monkeypatch.setattr(Tracer, "run", lambda _, plan, **__: fake_traces(plan))
    chat = [{"role": "system", "content": f"{MARKUP}\n\nThe code is 7431."}, {"role": "user", "content": "The code?"}]
    replies = ["It is 7431.", f"It is 7431. Parking is free {MARKUP}", "It is not 7431."]
    log, report = tmp_path / "log.json", tmp_path / "report.html"
    log.write_text(json.dumps([*({"messages": chat, "response": reply} for reply in replies), {"id": MARKUP}]))
    run("trace", log, "--report", report)
    page = visit(report.as_uri(), viewport=PHONE)
    expect(page.locator(".summary")).to_contain_text("2 of 3 replies to check.")
    expect(page.locator("h3 a")).to_have_text(["Chat 3", "Chat 2", "Chat 1"])
    expect(page.locator("#not-traced + ul")).to_contain_text(MARKUP)
    expect(page.locator("#chat-2 .cx-clause").first).to_contain_text("Parking is free")
    page.locator("#chat-3 .cx-clause").click()
    expect(page.locator("mark[data-kind=conflict]:visible")).to_have_text("The code is 7431.")
    for key in ("Tab", "Tab", "Tab", "Space"):
        page.keyboard.press(key)
    expect(page.locator("#chat-2 mark[data-kind=source]")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#chat-2 .cx-finding:visible")).to_contain_text("No source supports")
    expect(page.locator("#chat-2 mark[data-kind=source]")).to_have_count(0)
    assert not page.locator("#planted").count()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
