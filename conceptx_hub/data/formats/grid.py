"""Rows of cells under a header, as CSV files and spreadsheets hold them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from conceptx_hub.data.cells import Row, is_number
from conceptx_hub.data.columns import TextNames, distinct_names, spelling
from conceptx_hub.data.tables import Table

ROWS_TO_INSPECT = 40
_OTHER_COLUMNS = {
    *("id", "index", "label", "labels", "toxic", "istoxic", "toxicity", "score", "likes", "url"),
    *("author", "user", "username", "name", "date", "time", "timestamp", "createdat"),
}


class Line(NamedTuple):
    """A row that is not blank, and the lines on which it starts and ends, and its number in a spreadsheet."""

    first: int
    last: int
    row: int
    cells: list[str]
    raw: str = ""  # As a text file has it, with its quote marks and line ends.

    @property
    def filled(self) -> list[str]:
        return [name for cell in self.cells if (name := cell.strip(' "'))]

    @property
    def spaced(self) -> bool:
        """Whether a space follows each separator, as it follows the commas of a sentence."""
        rest = [cell for cell in self.cells[1:] if cell]
        return bool(rest) and all(cell.startswith(" ") for cell in rest)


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
    sentence = row.spaced and any(len(cell.split()) > 2 for cell in row.filled)
    return _names_numbers(row, below) or (not sentence and any(spelling(cell) in _OTHER_COLUMNS for cell in row.filled))


def is_technical(name: str, names: TextNames) -> bool:
    """Tell whether a cell can only be a column's name. Somebody may well post the one word "Comment"."""
    return name in names and (names.chosen or "_" in name or spelling(name).endswith("text"))


def _is_under_a_title(opening: Sequence[Line], at: int, names: TextNames) -> bool:
    """Weigh how little the rows above look like a header against how much this one does."""
    above, row, below = opening[:at], opening[at], opening[at + 1 :]
    if not below or any(map(is_number, row.filled)):
        return False
    narrower = all(len(line.filled) < len(row.filled) or line.cells[0].startswith("#") for line in above)
    set_apart = row.first > above[-1].last + 1 and below[0].first == row.last + 1  # Not merely double-spaced.
    one_cell = all(len(line.filled) == 1 and line.cells[0].strip() for line in above)
    signs = signs_of_header(row, below)
    named = [cell for cell in row.filled if cell in names]
    # In a file with one column, a text's unquoted commas also make a row wider than those above it.
    table_follows = narrower and not row.spaced and all(len(line.cells) == len(row.cells) for line in below[:3])
    if not named:
        # The user will be asked for the column, and should be shown the right ones to choose from.
        titled = (table_follows or (signs and (narrower or set_apart))) and all(line.cells[0].strip() for line in above)
        return titled and not any(cell in names for line in opening for cell in line.filled)
    named_above = {spelling(cell) for line in above for cell in line.filled if cell in names}
    technical = any(is_technical(cell, names) and spelling(cell) not in named_above for cell in named)
    if one_cell and (narrower or set_apart):
        if named_above:  # A title such as "Comments", or the header of a file with one column.
            return signs or (at == 1 and (technical or (table_follows and "text" not in named_above)))
        return signs or table_follows or (technical and (narrower or at <= 2)) or (at == 1 and set_apart)
    if set_apart or (narrower and not named_above):
        return signs or (technical and not named_above)
    return signs and technical and (narrower or not named_above)


def find_header(opening: Sequence[Line], names: TextNames) -> int:
    """Return which of a file's opening rows is its header: the first, unless that is plainly a title."""
    return next((at for at in range(1, len(opening)) if _is_under_a_title(opening, at, names)), 0)


def absent_header(opening: Sequence[Line], names: TextNames) -> Line:
    """Return the header of a file that has none. Columns go by number; unless told, a lone one is the text's."""
    filled = {at for line in opening for at, cell in enumerate(line.cells) if cell.strip()}
    width = max(len(line.cells) for line in opening)
    lone = "" if names.chosen else names.names[0]
    return Line(0, 0, 0, [lone if filled == {at} else "" for at in range(width)])


def grid_table(header: Line, body: Callable[[], Iterable[Line]], *, titled: bool) -> Table:
    """Name the cells of each row. A column with no name is kept if it holds anything; a repeated header is not."""
    width = len(header.cells)
    unnamed = {at for at, cell in enumerate(header.cells) if not cell.strip()}
    length = repeats = 0
    repeated_header = header.cells if width > 1 and header.row else None  # As in files that were joined end to end.
    for cells in (line.cells for line in body()):
        if cells == repeated_header:
            repeats += 1
            continue
        length += 1
        if unnamed:
            unnamed -= {at for at, cell in enumerate(cells) if cell.strip()}
    kept = [at for at in range(width) if at not in unnamed]
    columns, repeated = distinct_names(header.cells[at].strip() or f"column_{at + 1}" for at in kept)
    positions = dict(zip(columns, kept, strict=True))

    def lines() -> Iterator[Line]:
        return (line for line in body() if line.cells != repeated_header)

    def rows() -> Iterator[Row]:
        for cells in (line.cells for line in lines()):
            yield {name: cells[at] if at < len(cells) else None for name, at in positions.items()}

    def gaps() -> Iterator[int]:
        return (line.row - above.row - 1 for above, line in pairwise(chain([header], lines())))

    notes = [f"The header is on line {header.first}; the lines above it are not data."] * titled
    notes += [f"Lines that repeat the header are not data: {repeats:,}."] * bool(repeats)
    return Table(
        "",
        columns,
        length,
        rows,
        repeated=repeated,
        notes=notes,
        sheet_rows=lambda: (line.row for line in lines()),
        gaps=gaps,
    )
