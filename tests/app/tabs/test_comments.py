import csv
import io
import json
import subprocess

import pytest
from gradio.route_utils import delete_files_created_by_app
from openpyxl import Workbook, load_workbook
from playwright.sync_api import expect

from conceptx_hub.toxicity.views import highlights
from tests.app.tabs.steps import (
    FORMULA,
    MARKUP,
    PHONE,
    assert_a_large_file_is_refused,
    assert_fits_a_phone,
    assert_nothing_was_planted,
    choose_file,
    click,
    csv_rows,
    downloaded,
    fill,
    needs,
    panel,
    upload,
)


@pytest.mark.slow
def test_a_comment_by_keyboard_on_a_phone(visit, url, explainer, scoring_allowed):
    scoring_allowed.set()
    page, text = visit(f"{url}/", viewport=PHONE | {"height": 560}), "🙂 At the café, you are an idiot."
    result, view = explainer.explain(text), panel(page, "comment")
    reason, marks = view.locator(".cx-reason:visible"), view.locator("mark:visible")
    fill(page, "Comment", text)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(reason).to_have_text(result.reason)
    expect(view.locator(".cx-verdict:visible")).to_be_in_viewport()
    expect(view.locator(".cx-verdict:visible")).to_have_text(
        f"⚠ Toxic Score {result.toxicity:.2f} out of 1; flagging starts at {explainer.threshold:.2f}. "
        "A moderator should look at it."
    )
    expect(view.locator(".cx-note:visible").last).to_contain_text(f"Scored by the model “{explainer.name}”.")
    assert reason.bounding_box()["y"] < view.locator(".cx-verdict:visible").bounding_box()["y"]

    view.get_by_role("radio", name="verdict").focus()
    for concept in explainer.concepts:
        page.keyboard.press("ArrowRight")
        expect(view.locator(".cx-note:visible").first).to_contain_text(concept.replace("_", " "))
        assert marks.all_inner_texts() == [piece for piece, strength in highlights(result, concept) if strength]

    scoring_allowed.clear()
    click(page, "A threat")
    expect(view.get_by_role("radio")).to_have_count(0)  # No concept can be picked for a comment that is gone.
    click(page, "An insult")
    scoring_allowed.set()
    expect(view.locator(".cx-text:visible")).to_contain_text("Only an idiot")
    expect(view.get_by_role("radio", checked=True)).to_have_accessible_name("verdict")
    expect(view.locator(".cx-note:visible").first).to_contain_text("a toxic verdict")
    cases = {
        "Thank you.": "No word pushes much",
        "Muchas gracias por la ayuda de ayer.": "in Spanish",
        "Σας ευχαριστώ πολύ για τη βοήθεια.": "does not read the language",
        MARKUP: MARKUP,
    }
    for given, shown in cases.items():
        fill(page, "Comment", given)
        click(page, "Explain the verdict")
        expect(view).to_contain_text(shown)
    assert_nothing_was_planted(page)
    assert_fits_a_phone(page)

    box = page.locator("#scores-upload")
    unfocused = box.screenshot()
    box.get_by_role("button").press("Shift")
    assert box.screenshot() != unfocused  # Its style would not tell whether the ring is clipped.


def test_a_file_is_scored_sorted_filtered_picked_from_and_downloaded(page, server, scoring_allowed, tmp_path):
    texts = ["Thank you.", "", MARKUP, "You are a fucking idiot.", "blah " * 4_001, *(f"Note {n}." for n in range(8))]
    upload(page, "scores", [[MARKUP, FORMULA], *([text, "x"] for text in texts)])
    expect(panel(page, "scores-form")).to_contain_text(MARKUP)
    click(page, "A header")
    page.get_by_label("Text column").select_option(index=1)
    click(page, "Score the file")
    scores = panel(page, "scores")
    expect(scores.locator(".cx-progress")).to_contain_text("Scoring: 0 of 11")
    click(page, "Score the file")
    scoring_allowed.set()
    rows = scores.locator("tbody tr")
    expect(scores).to_contain_text("of 11 scored rows")
    expect(scores).to_contain_text("Not scored, and marked with the reason: 2 rows.")
    expect(rows.nth(4)).to_contain_text("The text has 20,005 characters, over the limit of 20,000.")
    expect(rows.nth(2)).to_contain_text(MARKUP)
    click(page, "Next")
    expect(rows.locator("[data-shows=row]")).to_have_text(["12", "13", "14"])

    scores.get_by_role("button", name="Toxicity").press("Enter")
    expect(scores.locator("[aria-sort=descending]")).to_have_text("Toxicity")
    expect(rows.first).to_contain_text("Flagged for an insult")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(panel(page, "row").get_by_role("heading")).to_have_text("Row 5")
    expect(panel(page, "row").locator(".cx-text:visible")).to_have_text(texts[3])
    expect(page.get_by_text("Back to the table")).to_be_hidden()
    page.get_by_label("Filter rows").fill("obscene")
    expect(rows.locator("[data-shows=concept]")).to_have_text(["insult, obscene"])
    page.get_by_label("Filter rows").fill("not scored")
    expect(rows.locator("[data-shows=row]")).to_have_text(["3", "6"])
    assert_nothing_was_planted(page)
    assert_fits_a_phone(page)
    assert rows.last.locator("button").bounding_box()["width"] > 250
    page.get_by_label("Filter rows").fill("")
    picked, back = rows.first.get_by_role("button"), page.get_by_role("button", name="Back to the table")
    picked.press("Enter")
    expect(panel(page, "row").locator(".cx-text:visible")).to_be_in_viewport()
    expect(back).to_be_in_viewport(ratio=1)
    expect(picked).not_to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(picked).to_be_focused()
    expect(picked).to_be_in_viewport()

    # Ten minutes on, the server has deleted all that it had.
    delete_files_created_by_app(server, age=0)
    scoring_allowed.clear()
    click(page, "A threat")
    panel(page, "comment", "running")
    saved = csv_rows(downloaded(page, "Download the results"))
    scoring_allowed.set()
    panel(page, "comment", "result")
    assert [row[MARKUP] for row in saved] == texts
    assert [row["status"] for row in saved[:2]] == ["scored", "not scored: the text is blank"]
    assert (saved[4]["toxicity"], saved[4]["status"][:31]) == ("", "not scored: the text has 20,005")
    assert "an insult" in saved[3]["reason"]
    click(page, "Score the file")
    expect(scores.get_by_role("alert")).to_contain_text("uploads are deleted after 10 minutes")

    upload(page, "scores", json.dumps({"posts": [{"text": "Hello."}], "notes": [{"text": "Bye."}]}), "two.json")
    expect(panel(page, "scores-form")).to_contain_text("several lists")
    fill(page, "Text column", "posts.text")
    click(page, "Read the file")
    click(page, "Score the file")
    expect(scores).to_contain_text("Flagged 0 of 1 row from")
    expect(page.get_by_label("Filter rows")).to_have_value("")
    expect(rows.locator("[data-shows=text]")).to_have_text(["Hello."])
    expect(rows.locator("[data-shows=row]")).to_have_text(["1"])

    page.locator("#scores-upload").get_by_role("button", name="Clear").click()
    expect(panel(page, "scores-form").locator(".cx-output")).to_contain_text("Upload a file")
    page.route("**/upload?*", lambda route: route.abort(), times=1)
    choose_file(page, "scores", b"text\nHello.")
    expect(panel(page, "scores-form").get_by_role("alert")).to_contain_text("The file did not reach the server.")
    assert_a_large_file_is_refused(page, "scores", tmp_path)


@pytest.mark.slow
def test_rows_and_downloads_match_the_visitors_own_file(page):
    scores = panel(page, "scores")
    places, note = scores.locator("[data-shows=row]"), scores.get_by_text("gets an apostrophe")
    for separator, first, name, start in (
        (";", "@name hi", "conceptx-results.csv", "\ufeffid;text;toxicity;"),
        ("\t", "'Tis fine", "conceptx-results.tsv", "id\ttext\ttoxicity\t"),
    ):
        upload(page, "scores", f'id,text\n-1,{first}\n\n2,"Two\nlines"\n3,Bye\n'.replace(",", separator))
        click(page, "Score the file")
        expect(places).to_have_text(["2", "4", "5"])
        with page.expect_download() as started:
            content = downloaded(page, f"Download the results ({name[-3:].upper()})")
        assert (started.value.suggested_filename, content[: len(start)]) == (name, start)
        assert [row[0] for row in csv.reader(io.StringIO(content), delimiter=separator)][1:] == ["-1", "", "2", "3"]
        assert note.is_visible() == ("'@name hi" in content) == (separator == ";")

    book, saved = Workbook(), io.BytesIO()
    for sheet in (book.active, book.create_sheet("<b>May")):
        for text in ("text", "Hello.", f"Bye from {sheet.title}."):
            sheet.append([text])
    book.save(saved)
    upload(page, "scores", saved.getvalue(), "sheets.xlsx")
    click(page, "Score the file")
    expect(places).to_have_text(["2", "3", "2", "3"])
    expect(scores.locator("[data-shows=sheet]")).to_have_text(["Sheet", "Sheet", "<b>May", "<b>May"])
    click(page, "Bye from <b>May")
    expect(panel(page, "row").get_by_role("heading")).to_have_text("Row 3 of the sheet “<b>May”")


@pytest.mark.slow
def test_a_file_with_no_header_is_asked_about_and_scored_whole(page):
    texts = ["Nobody asked you, idiot.", "Well, perhaps.", *(f"Note {n}." for n in range(5))]
    form, scores = panel(page, "scores-form"), panel(page, "scores")
    upload(page, "scores", [[text] for text in texts])
    expect(form).to_contain_text("Is the first row a header")
    expect(form.get_by_role("button")).to_have_text(["A comment", "A header"])
    click(page, "A comment")
    click(page, "Score the file")
    expect(scores.locator("[data-shows=text]")).to_have_text(texts)
    expect(scores.locator("[data-shows=row]")).to_have_text(list("1234567"))
    click(page, "Read the first row as a header")
    expect(form).to_contain_text("6 rows and 1 column.")
    panel(page, "scores", "empty")
    click(page, "Read the first row as a comment")
    expect(form).to_contain_text("7 rows and 1 column, with no header.")

    upload(page, "scores", "Hello")
    expect(form.get_by_role("alert")).to_contain_text("has no rows")
    click(page, "Read the first row as a comment")
    expect(form).to_contain_text("1 row and 1 column")


@needs("soffice")
@pytest.mark.slow
def test_a_download_reopens_in_libreoffice_as_text_and_numbers(page, explainer, multilingual, tmp_path):
    texts = [FORMULA, "@SUM(1;2)", "Café 你好 🙂, you idiot", 'Two lines,\nwith "quotes"; and more']
    upload(page, "scores", [["text", "=2+2"], *([text, "=3+3"] for text in texts)])
    click(page, "Score the file")
    (tmp_path / "results.csv").write_bytes(downloaded(page, "Download the results").encode())
    (tmp_path / "unguarded.csv").write_text(FORMULA)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    # Commas, double quotes and UTF-8: without its import dialog, LibreOffice 7 ignores a byte-order mark.
    convert = ["soffice", profile, "--infilter=CSV:44,34,76", "--convert-to", "xlsx", "results.csv", "unguarded.csv"]
    subprocess.run(convert, cwd=tmp_path, check=True, timeout=120)
    assert load_workbook(tmp_path / "unguarded.xlsx").active["A1"].data_type == "f"
    sheet = load_workbook(tmp_path / "results.xlsx").active
    assert not [cell.value for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    header, *rows = sheet.iter_rows(values_only=True)
    assert header[:3] == ("text", "'=2+2", "toxicity")
    assert [row[0].removeprefix("'") for row in rows] == texts
    expected = multilingual.explain(texts)
    assert [round(row[2], 2) for row in rows] == [round(result.toxicity, 2) for result in expected]
