import datetime

import pytest
from openpyxl import Workbook

from conceptx_hub import ConceptXError
from conceptx_hub.data.opening import open_table
from tests.data.reading import THREE, table_of, texts_in

ROWS = [["id", "Comment"], *([number, text] for number, text in enumerate(THREE))]


def save(folder, **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(folder / "a.xlsx")


@pytest.mark.parametrize(
    "sheets",
    [
        {"Data": ROWS},
        {"Data": [["Comments"], [], *ROWS]},
        {"Data": [[], [None, "Comments"], *([None, *row] for row in ROWS)]},
        {"Empty": [], "Notes": [["Read me"], *[["A note"]] * 5], "Data": ROWS},
        {"Totals": [["Day", "Comments"], *[["Monday", 4]] * 5], "Data": ROWS},
        {"Hidden": ROWS, "May": ROWS[:2], "June": [ROWS[0], *ROWS[2:]]},
    ],
)
def test_a_workbook_gives_its_texts(tmp_path, sheets):
    save(tmp_path, **sheets)
    assert texts_in(tmp_path, None, "a.xlsx") == THREE


def test_it_says_which_sheets_were_read(tmp_path):
    save(tmp_path, May=ROWS[:2], June=ROWS[:2], Notes=[["Read me"]], Hidden=ROWS)
    table = table_of(tmp_path, None, "a.xlsx")
    assert table.notes == ["Sheets read: 'May', 'June'. Not read: 'Notes', 'Hidden' (hidden)."]
    assert [row["sheet"] for row in table.rows()] == ["May", "June"]


def test_cells_are_what_the_sheet_shows(tmp_path):
    cells = [100, 0.1 + 0.2, True, datetime.datetime(2024, 5, 1, 9, 30), "007", "two\r\nlines"]
    save(tmp_path, Data=[["text"], *([cell] for cell in cells)])
    found = [text.replace("\r", "") for text in texts_in(tmp_path, None, "a.xlsx")]
    assert found == ["100", "0.3", "TRUE", "2024-05-01 09:30:00", "007", "two\nlines"]


def test_a_damaged_workbook_is_refused(tmp_path):
    save(tmp_path, Data=ROWS)
    with pytest.raises(ConceptXError, match="not a readable workbook"):
        texts_in(tmp_path, (tmp_path / "a.xlsx").read_bytes()[:-200], "a.xlsx")


def test_a_sheet_with_no_header_keeps_its_first_row_and_its_numbers(tmp_path):
    save(tmp_path, Data=[[], *([None, text] for text in THREE)])
    table = open_table(tmp_path / "a.xlsx", no_header=True)
    assert ([row["text"] for row in table.rows()], list(table.sheet_rows())) == (THREE, [2, 3, 4])
