"""Excel and OpenDocument workbooks. Their cells are read as the text that a CSV of the sheet would hold."""

import datetime
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from conceptx_hub.data.columns import TextNames, distinct_names, kind_of_cell
from conceptx_hub.data.formats.grid import ROWS_TO_INSPECT, Line, absent_header, find_header, grid_table
from conceptx_hub.data.tables import Table, concatenated
from conceptx_hub.errors import ConceptXError, first_line
from conceptx_hub.text_files import check_held_size, open_bytes


def _shown(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e21 else f"{cell:.15g}"
    return cell.isoformat(" ") if isinstance(cell, datetime.datetime) else str(cell)


def _read_sheet(sheet: Any, names: TextNames) -> Table | None:
    def lines() -> Iterator[Line]:
        for number, row in enumerate(sheet.iter_rows() if sheet.height else (), 1):
            cells = [cell if isinstance(cell, str) else _shown(cell) for cell in row]
            if any(map(str.strip, cells)):
                yield Line(number, number, number, cells)

    opening = list(islice(lines(), ROWS_TO_INSPECT))
    if not opening:
        return None
    if names.no_header:
        return grid_table(absent_header(opening, names), lines, titled=False)
    at = find_header(opening, names)
    return grid_table(opening[at], lambda: islice(lines(), at + 1, None), titled=at > 0)


def _content(path: Path) -> BytesIO:
    """Return a workbook's bytes, unless they or the parts that are zipped in them unpack to too much."""
    content = BytesIO()
    with open_bytes(path) as file:
        while content.write(file.read(2**20)):
            check_held_size(path, content.tell())
    with suppress(BadZipFile):  # An .xls is no archive, and the reader names other faults.
        check_held_size(path, sum(part.file_size for part in ZipFile(content).infolist()))
    content.seek(0)
    return content


def _read_sheets(path: Path, names: TextNames) -> tuple[dict[str, Table], list[str]]:
    """Return the visible sheets that hold anything, and the names of the hidden ones."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(_content(path))
        listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        hidden = [sheet.name for sheet in listed if sheet.visible != SheetVisibleEnum.Visible]
        sheets = {sheet.name: book.get_sheet_by_name(sheet.name) for sheet in listed if sheet.name not in hidden}
    except PasswordError as error:
        raise ConceptXError(f"'{path.name}' is protected by a password. Save a copy without one.") from error
    except CalamineError as error:
        raise ConceptXError(
            f"'{path.name}' is not a readable workbook ({first_line(error)}). Save it again as .xlsx or CSV."
        ) from error
    return {name: found for name, sheet in sheets.items() if (found := _read_sheet(sheet, names))}, hidden


def _text_column(sheet: Table, names: TextNames) -> str | None:
    named = sorted((column for column in sheet.columns if column in names), key=lambda name: names.rank(name) or 0)
    opening = list(islice(sheet.rows(), ROWS_TO_INSPECT))
    return next((name for name in named if any(kind_of_cell(row[name], name) == "text" for row in opening)), None)


def _joined(sheets: dict[str, Table]) -> Table:
    (*_, source), _ = distinct_names([*concatenated([*sheets.values()]).columns, "sheet"])

    def marked(name: str, sheet: Table) -> Table:
        return replace(
            sheet, columns=[source, *sheet.columns], rows=lambda: ({source: name} | row for row in sheet.rows())
        )

    notes = [f"Sheet {name!r}: {note}" for name, sheet in sheets.items() for note in sheet.notes]
    return replace(concatenated([marked(*one) for one in sheets.items()]), notes=notes)


def read_workbook(path: Path, names: TextNames) -> Table:
    """Read the longest sheet that has a text column, with every other sheet that has the same one."""
    sheets, hidden = _read_sheets(path, names)
    if not sheets:
        raise ConceptXError(f"'{path.name}' is empty.")
    columns = {name: _text_column(sheet, names) for name, sheet in sheets.items()}
    main = max(sheets, key=lambda name: (columns[name] is not None, sheets[name].length))
    used = [name for name in sheets if name == main or (columns[main] and columns[name] == columns[main])]
    table = sheets[main] if len(used) == 1 else _joined({name: sheets[name] for name in used})
    notes = list(table.notes)
    if len(sheets) > 1 or hidden:
        others = [repr(name) for name in sheets if name not in used] + [f"{name!r} (hidden)" for name in hidden]
        not_read = f" Not read: {', '.join(others)}." if others else ""
        notes.insert(0, f"Sheets read: {', '.join(map(repr, used))}.{not_read}")
    return replace(table, notes=notes)
