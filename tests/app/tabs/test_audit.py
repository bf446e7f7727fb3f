import json
import re
import shlex
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from conceptx_hub.adapting.repair.inputs import audited_pair, read_audit
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.toxicity.manifest import MULTILINGUAL
from tests.app.tabs.steps import (
    FORMULA,
    MARKUP,
    assert_a_large_file_is_refused,
    assert_fits_a_phone,
    assert_nothing_was_planted,
    click,
    csv_rows,
    download,
    downloaded,
    panel,
    upload,
)


def meaning(page, value, choice):
    return page.get_by_role("radiogroup", name=value).get_by_role("radio", name=choice)


def test_labels_are_chosen_from_lists_and_the_audits_files_are_downloaded(visit, url, scoring_allowed):
    page = visit(f"{url}/#audit")
    view, report = panel(page, "audit"), page.frame_locator("#audit-panel iframe").locator("body")
    label = page.get_by_label("Label column")
    click(page, "Audit the example")
    expect(view.locator(".cx-progress")).to_contain_text("Auditing")
    rows = [
        ["text", "label", "toxicity", "decision"],
        [f"Stupid idiot {MARKUP}", 1, 0.1, "kept"],
        ["Thanks a lot.", 0, 0.2, "hid, then removed"],
        ["You are an idiot.", 1, 0.3, MARKUP],
        [FORMULA, 0, 0.9, MARKUP],
        ["blah " * 4_001, 0, 0.0, "kept"],
    ]
    upload(page, "audit", rows, "mine.csv")
    expect(label).to_have_value("")  # Either `label` or `toxicity` may be meant.
    scoring_allowed.set()
    panel(page, "audit", "empty")

    label.select_option("1")
    expect(meaning(page, "1", "Toxic")).to_be_checked()
    label.select_option("3")
    click(page, "Audit the file")
    expect(view.get_by_role("alert")).to_contain_text("Say what '<img id=planted")
    for value, choice in [("hid, then removed", "Toxic"), ("planted", "Toxic"), ("kept", "Harmless")]:
        meaning(page, value, choice).check()
    click(page, "Audit the file")
    expect(report).to_contain_text("1 row with over 20,000 characters: row 5")
    expect(report).to_contain_text(MARKUP)
    expect(view.locator("iframe")).to_be_in_viewport()
    assert view.locator("iframe").get_attribute("sandbox") == ""
    assert_nothing_was_planted(page)
    assert_fits_a_phone(page)

    mistakes = report.get_by_role("list", name="Mistakes").locator("li:visible")
    expect(mistakes).to_have_count(3)
    report.get_by_role("radio", name="False alarms").check()
    expect(mistakes).to_contain_text(["Row 1: false alarm"])
    expect(mistakes).to_have_count(1)

    assert "idiot" in downloaded(page, "Misleading words (JSON)")
    assert [(row["row"], row["mistake"], row["text"]) for row in csv_rows(downloaded(page, "Mistakes (CSV)"))] == [
        ("1", "false alarm", rows[1][0]),
        ("2", "missed", rows[2][0]),
        ("4", "missed", f"'{FORMULA}"),
    ]
    saved = downloaded(page, "Report (HTML)")

    label.select_option("2")
    expect(view.get_by_text("The input has changed")).to_be_visible()
    expect(view.locator("cx-download:visible, .cx-repair:visible")).to_have_count(0)
    click(page, "Audit the example")
    expect(report).to_contain_text("example.csv")
    expect(report).to_contain_text("audit a file of your own comments")
    expect(view.locator(".cx-repair")).to_have_count(0)
    assert not re.search(r"TRAINING_FILE|--[a-z]", report.inner_text())

    page.set_content(saved)
    expect(page.locator("body")).to_contain_text(MARKUP)
    assert not page.locator("#planted").count()


@pytest.mark.slow
def test_the_repair_command_fits_the_downloaded_folder_and_the_last_choices(visit, url, scoring_allowed, tmp_path):
    page = visit(f"{url}/#audit")
    content = "text,what was said,decision\na,You are an idiot.,kept\n" + "b,Hello.,kept\nc,Shut up.,taken down\n" * 100
    assert_a_large_file_is_refused(page, "audit", tmp_path)
    upload(page, "audit", content, "my file.csv")
    page.get_by_label("Text column").select_option("1")
    page.get_by_label("Label column").select_option("2")
    meaning(page, "kept", "Toxic").check()
    meaning(page, "taken down", "Harmless").check()
    click(page, "Audit the file")
    expect(panel(page, "audit").locator(".cx-progress")).to_contain_text("Auditing")
    meaning(page, "kept", "Harmless").check()
    meaning(page, "taken down", "Toxic").check()
    click(page, "Audit the file")
    scoring_allowed.set()
    command = page.get_by_role("group", name="Repair the model").locator("code").text_content()
    expect(page.frame_locator("#audit-panel iframe").locator("#repair")).to_have_text(command)
    assert shlex.split(command) == [
        *(
            "conceptx",
            "repair",
            "audit",
            "--model",
            "multilingual",
            "--train",
            "my file.csv",
            "--column",
            "what was said",
        ),
        *("--label", "decision", "--toxic-values", "taken down", "--output", "audit-repaired"),
    ]
    expect(page.get_by_role("group", name="Teach the model")).to_contain_text("conceptx learn 'my file.csv'")

    with ZipFile(download(page, "All (ZIP)")) as archive:
        archive.extractall(tmp_path)
    lexicons, audit = read_audit(tmp_path / "audit")
    assert "idiot" in json.dumps(lexicons)
    assert (audit.repair_command, audited_pair(audit, "multilingual", [])) == (command, MULTILINGUAL)


def test_a_file_with_no_header_keeps_its_first_row_and_its_command_has_a_file(visit, url, tmp_path):
    page = visit(f"{url}/#audit")
    rows = [["What an idiot I was.", 0], ["You idiot.", 0], *[["You are an idiot.", 1]] * 10, *[["@Sam hello", 0]] * 38]
    upload(page, "audit", rows)
    click(panel(page, "audit-form"), "A comment")
    page.get_by_label("Text column").select_option("0")
    page.get_by_label("Label column").select_option("1")
    click(page, "Audit the file")
    expect(page.frame_locator("#audit-panel iframe").locator("body")).to_contain_text("50 comments from")
    _, _, data, *options = shlex.split(page.get_by_role("group", name="Teach the model").locator("code").text_content())
    given = dict(zip(options[::2], options[1::2], strict=True))
    with ZipFile(download(page, "All (ZIP)")) as archive:
        archive.extractall(tmp_path)
    corpus = load_corpus(tmp_path / data, "train", column=given["--column"], label=given["--label"])
    assert list(map(list, zip(corpus.texts, corpus.toxicity, strict=True))) == rows


@pytest.mark.slow
def test_awkward_files_get_a_truthful_answer(visit, url):
    page = visit(f"{url}/#audit")
    view, report = panel(page, "audit"), page.frame_locator("#audit-panel iframe").locator("body")
    upload(page, "audit", [["text"], ["Hello."]])
    expect(panel(page, "audit-form")).to_contain_text("only one column, and so no labels")

    rows = [[101, "You idiot.", 1, "keep", "pets"], [102, "Hello.", 5, "keep", "cars"], [103, "Hi.", 3, "keep", "cars"]]
    upload(page, "audit", [["id", "text", "label", "decision", "board"], *rows, [104, "So.", -1, "keep", "cars"]])
    page.get_by_label("Text column").select_option("0")
    click(page, "Audit the file")
    expect(view.get_by_role("alert")).to_contain_text("'id' holds numbers, not comments")

    page.get_by_label("Text column").select_option("1")
    page.get_by_role("spinbutton", name="Lowest rating").fill("4")
    page.get_by_label("Group column").select_option("4")
    click(page, "Audit the file")
    expect(report).to_contain_text("A rating of 4 or more is toxic; -1 is unrated.")
    expect(report).to_contain_text("board: pets")
    assert_fits_a_phone(page)

    page.get_by_label("Label column").select_option("3")
    meaning(page, "keep", "Harmless").check()
    click(page, "Audit the file")
    expect(report).to_contain_text("No label is toxic; “keep” is harmless.")
    expect(view.locator(".cx-repair")).to_have_count(0)
