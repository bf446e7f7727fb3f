"""What a visitor does on the page, and what must hold afterwards."""

import csv
import io
import shutil

import pytest
from playwright.sync_api import expect

MARKUP = "<img id=planted src=x onerror=document.title=1></script><!-- ${7*7} {{7*7}} **bold** $$x$$ </iframe>'"
FORMULA = "=1+1"
EXAMPLE_PANELS = {"Comments": "comment", "Prompts": "prompt", "Trace": "trace", "Audit": "audit"}
PHONE = {"width": 360, "height": 740}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}: run `make browser`")


def click(page, name):
    page.get_by_role("button", name=name).click()


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def fill(page, name, text):
    page.get_by_role("textbox", name=name).first.fill(text)


def panel(page, name, state=None):
    """Return a panel, once it is in `state`."""
    found = page.locator(f"#{name}-panel")
    if state:
        expect(found).to_have_attribute("state", state)
    return found


def choose_file(page, place, content, name="comments.csv"):
    file = {"name": name, "mimeType": "text/plain", "buffer": content}
    page.locator(f"#{place}-upload input[type=file]").set_input_files(file)


def upload(page, place, rows, name="comments.csv"):
    """Put a file, given as its rows, its text or its bytes, in place of any other."""
    if isinstance(rows, list):
        csv.writer(text := io.StringIO()).writerows(rows)
        rows = text.getvalue()
    box = page.locator(f"#{place}-upload")
    if box.locator(".file-preview").count():
        box.get_by_role("button", name="Clear").click()
    choose_file(page, place, rows.encode() if isinstance(rows, str) else rows, name)
    expect(box.locator(".file-preview")).to_be_visible()


def download(page, name):
    with page.expect_download() as started:
        click(page, name)
    return started.value.path()


def downloaded(page, name):
    return download(page, name).read_bytes().decode()


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.removeprefix("\ufeff"))))


def assert_a_large_file_is_refused(page, place, folder):
    box, alert = page.locator(f"#{place}-upload"), panel(page, f"{place}-form").get_by_role("alert")
    (large := folder / "<b>large.csv").write_bytes(b"a" * (5 * 2**20 + 1))
    box.locator("input[type=file]").set_input_files(large)  # Playwright is slow to pass so much as a buffer.
    expect(alert).to_contain_text("'<b>large.csv' is over the limit of 5 MB.")
    files = page.evaluate_handle("new DataTransfer()")
    files.evaluate("(files) => files.items.add(new File([new Uint8Array(6e6)], 'dropped.csv'))")
    box.get_by_role("button").dispatch_event("drop", {"dataTransfer": files})
    expect(alert).to_contain_text("'dropped.csv' is over the limit of 5 MB.")
    expect(box).not_to_contain_text("Error")


def assert_nothing_was_planted(page):
    assert page.title() == "ConceptX Hub"
    assert not any(frame.locator("#planted").count() for frame in page.frames)


def assert_fits_a_phone(page):
    page.set_viewport_size(PHONE)
    page.wait_for_function(
        "[...document.querySelectorAll('.cx, .cx *')].every((one) => one.getBoundingClientRect().right <= 360)"
    )
