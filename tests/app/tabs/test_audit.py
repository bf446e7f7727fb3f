import json

from playwright.sync_api import expect

from tests.app.tabs.steps import (
    MARKUP,
    assert_fits_a_phone,
    assert_nothing_was_planted,
    click,
    downloaded,
    panel,
    upload,
)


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
        ["Hello there.", 0, 0.9, "kept"],
        ["blah " * 4_001, 0, 0.0, "kept"],
    ]
    upload(page, "audit", rows, "mine.csv")
    expect(label).to_have_value("")  # Either `label` or `toxicity` may be meant.
    scoring_allowed.set()
    panel(page, "audit", "empty")

    label.select_option("1")
    expect(page.get_by_role("checkbox", name="1 (2 rows)")).to_be_checked()
    label.select_option("3")
    click(page, "Audit the file")
    expect(view.get_by_role("alert")).to_have_text("Tick the values that mean toxic.")
    page.get_by_role("checkbox", name="hid, then removed (1 row)").check()
    page.get_by_role("checkbox", name="planted").check()
    click(page, "Audit the file")
    expect(view).to_contain_text("1 row over the limit of 20,000 characters")
    expect(report).to_contain_text(MARKUP)
    assert view.locator("iframe").get_attribute("sandbox") == ""
    assert_nothing_was_planted(page)
    assert_fits_a_phone(page)

    assert "idiot" in downloaded(page, "Download the lexicons")
    assert json.loads(downloaded(page, "Download the figures"))["rows"] == 4
    saved = downloaded(page, "Download the report")

    label.select_option("2")
    expect(view.get_by_text("The input has changed")).to_be_visible()
    expect(view.locator("cx-download:visible")).to_have_count(0)
    click(page, "Audit the example")
    expect(report).to_contain_text("example.csv")

    page.set_content(saved)
    expect(page.locator("body")).to_contain_text(MARKUP)
    assert not page.locator("#planted").count()
