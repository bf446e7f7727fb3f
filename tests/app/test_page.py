"""Click through every tab in Chromium."""

import csv
import json
import sys

from playwright.sync_api import expect

from conceptx_hub.toxicity.views import highlights
from tests.app.calls import node, run

MARKUP = "<img id=planted src=x onerror=document.title=1><!-- ${7*7} {{7*7}} **bold** $$x$$ </iframe>"
FORMULA = "=1+1"


def click(page, name):
    page.get_by_role("button", name=name).click()


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def upload(page, place, path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    page.locator(f"#{place}-upload input[type=file]").set_input_files(path)
    expect(page.locator(f"#{place}-upload .file-preview")).to_be_visible()


def downloaded(page, name):
    with page.expect_download() as download:
        click(page, name)
    return download.value.path().read_text("utf-8-sig")


def assert_nothing_was_planted(page):
    assert page.title() == "ConceptX Hub"
    assert not any(frame.locator("#planted").count() for frame in page.frames)


def assert_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.wait_for_function("document.documentElement.scrollWidth <= 360")


def test_a_comment_by_keyboard(page, explainer):
    text = "🙂 Café 你好, you are an idiot."
    result, view = explainer.explain(text), page.locator("#comment-result")
    page.get_by_label("Comment", exact=True).fill(text)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(view.locator(".cx-verdict:visible")).to_contain_text(f"Toxic toxicity {result.toxicity:.2f}")
    expect(view.locator(".cx-reason:visible")).to_have_text(result.reason)
    assert "idiot" in view.locator("mark:visible").all_inner_texts()

    view.get_by_role("radio", name="verdict").focus()
    for concept in explainer.concepts:
        page.keyboard.press("ArrowRight")
        expect(view.locator(".cx-note:visible").first).to_contain_text(concept.replace("_", " "))
        marked = [piece for piece, strength in highlights(result, concept) if strength]
        assert view.locator("mark:visible").all_inner_texts() == marked

    click(page, "Firm but civil")
    expect(view.locator(".cx-verdict:visible")).to_contain_text("Not toxic")
    page.get_by_label("Comment", exact=True).fill("Muchas gracias por la ayuda de ayer.")
    click(page, "Explain the verdict")
    expect(view.locator(".cx-warning:visible")).to_contain_text("only English")
    for given, place, shown in ((" ", "#comment-status", "The text is blank."), (MARKUP, "#comment-result", MARKUP)):
        page.get_by_label("Comment", exact=True).fill(given)
        click(page, "Explain the verdict")
        expect(page.locator(place)).to_contain_text(shown)
    assert_nothing_was_planted(page)
    assert_fits_a_phone(page)


def test_a_file_is_scored_sorted_picked_from_and_downloaded(page, tmp_path):
    texts = ["Thank you.", "", MARKUP, "You are a stupid idiot.", FORMULA]
    upload(page, "comments", tmp_path / "comments.csv", [[MARKUP, FORMULA], *([text, "x"] for text in texts)])
    click(page, "Score the file")
    expect(page.get_by_role("alert")).to_contain_text(MARKUP[:40])
    page.get_by_label("Text column").first.fill(MARKUP)
    click(page, "Score the file")
    expect(page.locator("#file-status")).to_contain_text("of 4. Blank rows, not scored: 1.")

    table, view = page.locator("#file-table"), page.locator("#row-result .cx-text:visible")
    expect(table.get_by_test_id("cell-2-3")).to_contain_text(MARKUP)
    table.get_by_test_id("cell-2-3").click()
    expect(view).to_have_text(MARKUP)
    table.locator(".header-cell", has_text="Toxicity").locator(".cell-menu-button").click()
    page.get_by_role("menuitem", name="Sort descending").click()
    top = table.locator(".virtual-row").first.locator(".body-cell").nth(3)
    expect(top).to_contain_text(texts[3])
    expect(table.locator(".virtual-row").first).to_contain_text("flagged for an insult")
    top.click()
    expect(view).to_have_text(texts[3])

    header, *rows = csv.reader(downloaded(page, "Download the results").splitlines())
    assert header[:3] == [MARKUP, f"'{FORMULA}", "toxicity"]
    assert [row[0] for row in rows] == [*texts[:4], f"'{FORMULA}"]
    assert rows[1][header.index("status")] == "not scored: the text is blank"
    assert "idiot" in rows[3][header.index("reason")]
    assert_nothing_was_planted(page)
    assert_fits_a_phone(page)


def test_a_file_that_is_too_large_is_refused(page, tmp_path, no_model_runs):
    (tmp_path / "large.csv").write_text("text\n" + "a" * 6 * 2**20)
    page.locator("#comments-upload input[type=file]").set_input_files(tmp_path / "large.csv")
    expect(page.get_by_text("exceed the maximum allowed size of 5")).to_be_visible()


def test_a_prompt_is_explained_and_steered(page, conceptx):
    expected = conceptx.explain("Describe a dog.", aspect="dog", max_new_tokens=8)
    steered = conceptx.steer(expected, edit="neutral")
    open_tab(page, "Prompts")
    page.get_by_role("textbox", name="Prompt").fill(expected.prompt)
    page.get_by_role("textbox", name="Aspect").first.fill("dog")
    click(page, "More options")
    length = page.get_by_role("spinbutton", name="Tokens in a response")
    length.click(delay=300)  # Gradio sets a field's default again about 30 ms after it first appears.
    length.fill("8")
    click(page, "Explain the response")
    expect(page.locator("#prompt-result .cx-response")).to_have_text(expected.response)
    expect(page.locator("#prompt-result mark")).to_have_text(["Describe", "dog"])
    expect(page.locator(".cx-chart tr").first).to_have_text(f"{expected.top.text} {expected.top.value:+.3f}")
    expect(page.locator("#prompt-evidence .cx-card").first).to_contain_text(f"Without “{expected.top.text}”")
    click(page, "Steer: use a neutral word")
    expect(page.locator("#steer-result .cx-prompt")).to_have_text([expected.prompt, steered.edited_prompt])
    expect(page.locator("#steer-result .cx-response")).to_have_text([expected.response, steered.edited_response])


def test_error_bars_and_markup_in_prompts_and_responses(page, echoing):
    open_tab(page, "Prompts")
    click(page, "Many wishes")
    expect(page.locator(".cx-interval")).to_have_count(7)
    page.get_by_role("textbox", name="Prompt").fill(MARKUP)
    page.get_by_role("textbox", name="Aspect").first.fill(MARKUP)
    click(page, "Explain the response")
    expect(page.locator("#prompt-result .cx-quote")).to_have_text([MARKUP, MARKUP])
    click(page, "Steer: remove it")
    expect(page.locator("#steer-result .cx-response").first).to_have_text(MARKUP)
    assert_nothing_was_planted(page)
    assert_fits_a_phone(page)


def test_stop_or_leaving_ends_the_generation(page, held):
    open_tab(page, "Prompts")
    click(page, "Mood")
    expect(page.locator("#prompt-status")).to_contain_text("Generating responses: 1 of 8")
    click(page, "Stop")
    expect(page.locator("#prompt-status [role=status]")).to_have_text("Stopped.")
    assert held.ended.wait(30)

    held.ended.clear()
    click(page, "Explain the response")
    expect(page.locator("#prompt-status")).to_contain_text("Generating responses")
    page.close()
    assert held.ended.wait(30)


def test_an_audit_of_the_example_and_of_an_upload(page, tmp_path):
    report = page.frame_locator("#audit-result iframe").locator("body")
    open_tab(page, "Audit")
    click(page, "Audit the file")
    expect(page.get_by_role("alert")).to_contain_text("Upload a file first.")
    click(page, "Audit the example")
    expect(report).to_contain_text("example.csv")
    assert json.loads(downloaded(page, "Download the figures"))["format_version"] == 1

    rows = [
        ["text", "label"],
        [f"Stupid idiot {MARKUP}", 0],
        [f"Thanks {MARKUP}", 1],
        ["Idiot.", 1],
        ["Hi.", 0],
        ["?", ""],
    ]
    upload(page, "audit", tmp_path / "mine.csv", rows)
    click(page, "Audit the file")
    expect(page.locator("#audit-status")).to_contain_text("left out 1 row with no text or no label.")
    expect(report).to_contain_text(MARKUP)
    assert page.locator("#audit-result iframe").get_attribute("sandbox") == ""
    assert_nothing_was_planted(page)
    assert_fits_a_phone(page)

    page.set_content(downloaded(page, "Download the report"))
    expect(page.locator("body")).to_contain_text(MARKUP)
    assert not page.locator("#planted").count()


def test_the_snippets_work_as_shown(page, url, echoing):
    def snippet(language):
        box = page.locator(f"#snippet-{language}")
        box.scroll_into_view_if_needed()
        expect(box).to_contain_text(url)
        return "\n".join(box.locator(".cm-line").all_text_contents())

    open_tab(page, "Use it")
    assert "'happy':" in run(sys.executable, "-c", snippet("python"))
    assert node(snippet("javascript")).splitlines() == ["true", "Describe a dog."]
    assert '"toxic": true' in run("sh", "-c", snippet("shell"))
    embedding = snippet("html")
    page.goto(f"{url}/robots.txt")
    page.evaluate("(html) => { document.body.innerHTML = html }", embedding)
    expect(page.frame_locator("iframe").get_by_role("tab", name="Prompts")).to_be_visible()
