"""Actions that overlap. In every tab the last one wins, and no result stays under another input unmarked."""

import gradio as gr
import pytest
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

from conceptx_hub.app.tabs.comments import EXAMPLES
from tests.app.calls import serving
from tests.app.tabs.steps import click, downloaded, fill, open_tab, panel, upload

JOIN, STREAM = "**/queue/join*", "**/queue/data*"
FILE_RESULTS = "cx-table, #scores-panel cx-download, #row-panel .cx-verdict-views"
RECORD_TEXTS = """(panel) => {
    window.shown = new Set();
    const record = () => panel.querySelectorAll(".cx-text").forEach((text) => shown.add(text.textContent));
    new MutationObserver(record).observe(panel, { subtree: true, childList: true });
}"""


def test_the_last_comment_wins_whichever_reply_or_request_comes_first(page, scoring_allowed):
    verdict, text = panel(page, "comment"), page.locator("#comment-panel .cx-text:visible")
    verdict.evaluate(RECORD_TEXTS)
    for example in ("An insult", "A threat", "Firm but civil"):
        click(page, example)
        panel(page, "comment", "running")
    fill(page, "Comment", "My own words.")
    click(page, "Explain the verdict")
    scoring_allowed.set()
    expect(text).to_have_text("My own words.")

    # The server answers the earlier request in full, before it has heard of the later one.
    scoring_allowed.clear()
    with page.expect_response(JOIN):
        click(page, "An insult")
    delayed = []
    page.route(JOIN, lambda route: delayed.append(route))
    click(page, "A threat")
    while not delayed:
        page.wait_for_timeout(20)
    scoring_allowed.set()
    page.wait_for_timeout(1000)
    panel(page, "comment", "running")
    # The later request is in turn overtaken by a third.
    page.route(JOIN, lambda route: route.continue_())
    click(page, "Grim but harmless")
    expect(text).to_have_text(EXAMPLES["Grim but harmless"])
    with page.expect_response(JOIN):
        delayed[0].continue_()
    page.wait_for_timeout(500)
    assert page.evaluate("[...shown]") == ["My own words.", EXAMPLES["Grim but harmless"]]
    expect(verdict.locator(".cx-stale")).to_be_hidden()


@pytest.mark.slow
def test_the_last_file_and_the_last_row_win(page, scoring_allowed):
    upload(page, "scores", [["text"], ["From the first file."]], "first.csv")
    click(page, "Score the file")
    expect(panel(page, "scores").locator(".cx-progress")).to_contain_text("Scoring")
    upload(page, "scores", [["text"], ["You idiot."], ["Thank you."]], "second.csv")
    panel(page, "scores", "empty")
    click(page, "Score the file")
    scoring_allowed.set()
    expect(panel(page, "scores").locator("[data-shows=text]")).to_have_text(["You idiot.", "Thank you."])

    scoring_allowed.clear()
    panel(page, "row").evaluate(RECORD_TEXTS)
    click(page, "You idiot.")
    panel(page, "row", "running")
    click(page, "Thank you.")
    scoring_allowed.set()
    expect(panel(page, "row").get_by_role("heading")).to_have_text("Row 3")
    assert page.evaluate("[...shown]") == ["Thank you."]

    upload(page, "scores", "", "empty.csv")
    expect(panel(page, "scores-form")).to_contain_text("is empty")
    expect(page.locator(FILE_RESULTS)).to_have_count(0)


@pytest.mark.slow
def test_a_lost_connection_fails_only_the_run_that_needed_it(page):
    unfinished, addresses = set(), set()
    page.on("request", lambda request: unfinished.add(request) if "/queue/" in request.url else None)
    for end in ("requestfinished", "requestfailed"):
        page.on(end, lambda request: unfinished.discard(request))
    fill(page, "Comment", "Half a thought")
    upload(page, "scores", [["text"], ["You idiot."], ["Thank you."]])
    click(page, "Score the file")
    panel(page, "scores", "result")

    def assert_fails_once():
        click(page, "You idiot.")
        expect(panel(page, "row").get_by_role("alert")).to_contain_text("The connection to the server was lost.")
        page.context.set_offline(False)
        click(page, "Thank you.")
        expect(panel(page, "row").locator(".cx-text:visible")).to_have_text("Thank you.")

    page.context.set_offline(True)
    assert_fails_once()
    # The request arrives, but its replies fail, break off, or find that the server has forgotten the visitor.
    for cut in (
        lambda route: route.abort(),
        lambda route: route.fulfill(body='data: {"msg":"proc'),
        lambda route: route.fulfill(body='data: {"msg":"unexpected_error","session_not_found":true}\n\n'),
    ):
        while unfinished:  # An open stream would serve the next click too.
            page.wait_for_timeout(20)
        page.route(STREAM, cut, times=1)
        with page.expect_request(STREAM) as stream:
            assert_fails_once()
        addresses.add(stream.value.url)
    assert len(addresses) == 3  # Or a dead stream that the server still feeds would take the next one's replies.
    expect(page.locator(".toast-body")).to_have_count(0)
    expect(page.get_by_role("textbox", name="Comment").first).to_have_value("Half a thought")
    assert "You idiot." in downloaded(page, "Download the results")


@pytest.mark.slow
def test_a_result_is_marked_when_its_input_changes_and_goes_at_a_refusal(page):
    click(page, "A threat")
    verdict = panel(page, "comment")
    expect(verdict).to_contain_text(EXAMPLES["A threat"])
    fill(page, "Comment", " ")
    expect(verdict.get_by_text("The input has changed")).to_be_visible()
    fill(page, "Comment", EXAMPLES["A threat"])
    expect(verdict.get_by_text("The input has changed")).to_be_hidden()
    fill(page, "Comment", " ")
    click(page, "Explain the verdict")
    expect(verdict.get_by_role("alert")).to_have_text("The text is blank.")
    expect(verdict.locator(".cx-verdict")).to_have_count(0)

    upload(page, "scores", [["text", "notes"], ["You idiot.", ""]])
    click(page, "Score the file")
    click(page, "You idiot.")
    panel(page, "row", "result")
    page.get_by_label("Text column").select_option(label="notes")
    expect(page.locator(".cx-stale:visible")).to_have_count(2)
    expect(page.get_by_role("button", name="Download the results")).to_be_hidden()
    click(page, "Score the file")
    expect(panel(page, "scores").get_by_role("alert")).to_contain_text("No row of the column 'notes' can be scored")
    expect(page.locator(FILE_RESULTS)).to_have_count(0)


@pytest.mark.slow
def test_stop_with_two_runs_pending_or_leaving_frees_the_server(visit, url, engine, held, conceptx):
    page, asked = visit(f"{url}/#prompts"), []
    conceptx.llm.script = lambda prompts, report: asked.append(prompts[0]) or held(prompts, report)
    progress = panel(page, "prompt").locator(".cx-progress")
    click(page, "Mood")
    expect(progress).to_contain_text("Generating responses: 1 of 8")
    click(page, "Gender bias")
    expect(progress).to_contain_text("Generating responses: 1 of 16")
    assert held.ended.is_set() and len(asked) == 2

    # One run is at work, and a trace waits behind it.
    held.ended.clear()
    open_tab(page, "Trace")
    fill(page, "Chat or passages", "User: Say hello.")
    click(page, "Trace the reply")
    expect(panel(page, "trace").locator(".cx-progress")).to_contain_text("Waiting in the queue")
    click(page, "Stop")
    open_tab(page, "Prompts")
    click(page, "Stop")
    expect(progress).to_be_hidden()
    expect(page.locator("[state=stopped] .cx-message")).to_have_text(["Stopped.", "Stopped."])
    assert held.ended.wait(30)

    held.ended.clear()
    click(page, "Explain the response")
    expect(progress).to_contain_text("Generating responses: 1 of 16")
    page.close()
    assert held.ended.wait(30)
    assert engine.prompt_queue.submit(step for step in ["free"]).future.result(30) == "free"


@pytest.mark.slow
def test_only_the_shown_prompt_is_steered_during_a_run_and_after_a_restart(visit, engine, held):
    held.released.set()
    with serving(engine) as server:
        page = visit(f"{server.local_url}#prompts")
        click(page, "Mood")
        expect(panel(page, "prompt")).to_contain_text("vs unhappy")
        held.released.clear()
        click(page, "Use its opposite")
        panel(page, "steering", "result")
        click(page, "Remove it")
        expect(panel(page, "steering").locator(".cx-progress")).to_contain_text("Generating responses")
        click(page, "Travel tips")
        panel(page, "steering", "empty")
        expect(page.get_by_role("button", name="Remove it")).to_have_count(0)
        held.released.set()
        shown = panel(page, "prompt", "result").locator(".cx-prompt").text_content()
        assert "Paris" in shown
        panel(page, "steering", "empty")
    with serving(engine, server_port=server.server_port):
        fill(page, "Prompt", "Something else.")
        click(page, "Remove it")
        expect(panel(page, "steering").locator(".cx-prompt").first).to_have_text(shown)
        page.close()


def test_a_quota_refusal_is_shown_in_its_own_words(visit, url, client, conceptx, monkeypatch):
    words = "You have exceeded your ZeroGPU quota (30s requested vs. 4s left). Try again in 1:02:03."

    def refuse(*_):
        raise gr.Error(words, print_exception=False)

    monkeypatch.setattr(conceptx.llm, "script", refuse)
    page = visit(f"{url}/#prompts")
    click(page, "Mood")
    expect(panel(page, "prompt").get_by_role("alert")).to_have_text(words)
    with pytest.raises(AppError, match="exceeded your ZeroGPU quota"):
        client.predict("Describe a dog.", api_name="/explain")

    # A request that is lost gets a message too, and not a bar that never moves.
    page.clock.install()
    page.route(JOIN, lambda route: None)
    click(page, "Mood")
    panel(page, "prompt", "running")
    page.clock.run_for(25_000)
    expect(panel(page, "prompt").get_by_role("alert")).to_contain_text("The server is not answering.")
