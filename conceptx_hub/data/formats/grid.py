"""Rows of cells under a header, as CSV files and spreadsheets hold them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from conceptx_hub.data.cells import Row, is_number
from conceptx_hub.data.columns import TextNames, distinct_names, spelling
from conceptx_hub.data.formats.contents import Contents

ROWS_TO_INSPECT = 40
_OTHER_COLUMNS = {
    *("id", "index", "label", "labels", "toxic", "istoxic", "toxicity", "score", "likes", "url"),
    *("author", "user", "username", "name", "date", "time", "timestamp", "createdat"),
}


class Line(NamedTuple):
    """A row that is not blank, and the lines on which it starts and ends."""

    first: int
    last: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [name for cell in self.cells if (name := cell.strip(' "'))]


def _names_numbers(row: Line, below: Sequence[Line]) -> bool:
    """Tell whether a word in this row stands over a column of numbers."""
    return bool(below) and any(
        cell.strip() and all(at < len(line.cells) and is_number(line.cells[at]) for line in below[:3])
        for at, cell in enumerate(row.cells)
    )


def signs_of_header(row: Line, below: Sequence[Line]) -> bool:
    """Tell whether anything but the text column's name shows that a row is a header."""
    if any(map(is_number, row.filled)):
        return False
    others = [spelling(cell) for cell in row.filled]
    return any(name in _OTHER_COLUMNS for name in others) or _names_numbers(row, below)


def is_technical(name: str, names: TextNames) -> bool:
    """Tell whether a cell can only be a column's name. Somebody may well post the one word "Comment"."""
    return name in names and (names.chosen or "_" in name or name == "text" or spelling(name).endswith("text"))


def _is_under_a_title(opening: Sequence[Line], at: int, names: TextNames) -> bool:
    above, row, below = opening[:at], opening[at], opening[at + 1 :]
    if not below or any(map(is_number, row.filled)):
        return False
    narrower = all(len(line.filled) < len(row.filled) or line.cells[0].startswith("#") for line in above)
    set_apart = row.first > above[-1].last + 1 and below[0].first == row.last + 1  # Not merely double-spaced.
    named = [cell for cell in row.filled if cell in names]
    named_above = {spelling(cell) for line in above for cell in line.filled if cell in names}
    signs = signs_of_header(row, below)
    if not named:
        # The user will be asked for the column, and should be shown the right ones to choose from.
        nowhere = not any(cell in names for line in opening for cell in line.filled)
        return nowhere and (narrower or (set_apart and signs)) and all(line.cells[0].strip() for line in above)
    technical = any(is_technical(cell, names) and spelling(cell) not in named_above for cell in named)
    if named_above:  # Perhaps a title such as "Comments", but more likely the header.
        lone = at == 1 and len(above[0].filled) == 1 and bool(above[0].cells[0].strip())
        return (signs and (narrower or set_apart)) or (technical and lone and (narrower or set_apart))
    lone_cells = all(len(line.filled) == 1 and line.cells[0].strip() for line in above)
    if lone_cells and narrower and all(len(line.cells) == len(row.cells) for line in below[:3]):
        return signs or technical or set_apart or not row.cells[-1].startswith(" ")
    if narrower or set_apart:
        return signs or technical or (lone_cells and at == 1 and set_apart)
    return signs and technical


def find_header(opening: Sequence[Line], names: TextNames) -> int:
    """Return which of a file's opening rows is its header: the first, unless that is plainly a title."""
    return next((at for at in range(1, len(opening)) if _is_under_a_title(opening, at, names)), 0)


def grid_contents(header: Line, body: Callable[[], Iterable[list[str]]], *, titled: bool) -> Contents:
    """Name the cells of each row. A column with no name is kept if it holds anything; a repeated header is not."""
    width = len(header.cells)
    unnamed = {at for at, cell in enumerate(header.cells) if not cell.strip()}
    length = repeats = 0
    repeated_header = header.cells if width > 1 else None  # As in files that were joined end to end.
    for cells in body():
        if cells == repeated_header:
            repeats += 1
            continue
        length += 1
        if unnamed:
            unnamed -= {at for at, cell in enumerate(cells) if cell.strip()}
    kept = [at for at in range(width) if at not in unnamed]
    columns, repeated = distinct_names(header.cells[at].strip() or f"column_{at + 1}" for at in kept)
    positions = dict(zip(columns, kept, strict=True))

    def rows() -> Iterator[Row]:
        for cells in body():
            if cells != repeated_header:
                yield {name: cells[at] if at < len(cells) else None for name, at in positions.items()}

    notes = [f"The header is on line {header.first}; the lines above it are not data."] * titled
    notes += [f"Lines that repeat the header are not data: {repeats:,}."] * bool(repeats)
    return Contents(columns, length, rows, notes, repeated)
