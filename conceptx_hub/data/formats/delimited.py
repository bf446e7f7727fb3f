"""CSV, TSV and plain text as people save them: any usual separator and quoting, a title, empty rows."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from conceptx_hub.data.columns import TextNames
from conceptx_hub.data.formats.grid import (
    ROWS_TO_INSPECT,
    Line,
    absent_header,
    find_header,
    grid_table,
    is_technical,
    signs_of_header,
)
from conceptx_hub.data.formats.stray_quotes import check_quotes
from conceptx_hub.data.tables import Table
from conceptx_hub.errors import ConceptXError
from conceptx_hub.text_files import LONGEST_LINE, TextFile, too_long

_SEPARATORS = (",", "\t", ";", "|")
_WHOLE_LINE = "\x1f"  # A separator that text does not hold, for a file with one column.
_NOTE_FOR_EXCEL = re.compile(r'"?sep=.?"?\s*')  # It names the separator, and is not shown as a row.
_OPENING_FENCE = re.compile(r"```[a-z]*\s*", re.IGNORECASE)
_MARKDOWN_RULE = re.compile(r"[\s:|]*-[\s:|-]*")
_SPACES_AFTER_A_QUOTE = re.compile(r'(?<=") +(?=[\r\n]*$)')

csv.field_size_limit(LONGEST_LINE)


class _QuotingError(ConceptXError):
    """The file does not make rows under this way of quoting."""


def _unfenced(lines: Iterable[str]) -> Iterator[str]:
    """Yield the lines with a code fence around all of them made blank, so that each keeps its number."""
    remaining = iter(lines)
    first = next(remaining, "")
    if not _OPENING_FENCE.fullmatch(first):
        yield first
        yield from remaining
        return
    yield "\n"
    held: list[str] = []  # A fence, and the blank lines after it: it closes the file only if nothing else follows.
    for line in remaining:
        if line.strip():
            yield from held
            held.clear()
        if held or line.strip() == "```":
            held.append(line)
        else:
            yield line


@dataclass(frozen=True)
class _Dialect:
    file: TextFile
    separator: str
    quoted: bool = True
    spaced: bool = False  # A space follows each separator.
    backslashes: bool = False  # A quote mark in a cell is \", as Spark and MySQL write it.
    trailing_spaces: bool = False

    def lines(self, *, strict: bool) -> Iterator[Line]:
        taken: list[str] = []  # The lines of the row that is being read.

        def source() -> Iterator[str]:
            for line in _unfenced(self.file.lines()):
                taken.append(_SPACES_AFTER_A_QUOTE.sub("", line) if self.trailing_spaces else line)
                yield taken[-1]

        reader = csv.reader(
            source(),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            escapechar="\\" if self.backslashes else None,
            skipinitialspace=self.spaced,
            strict=strict,
        )
        finished = hidden = 0
        try:
            for row, cells in enumerate(reader, 1):
                if row == 1 and _NOTE_FOR_EXCEL.fullmatch(self.separator.join(cells)):
                    hidden = 1
                # A lone "" is how one-column files spell an empty cell; other blank rows are only spacing.
                elif any(map(str.strip, cells)) or (cells == [""] and self.separator == _WHOLE_LINE):
                    yield Line(finished + 1, reader.line_num, row - hidden, cells, "".join(taken))
                finished = reader.line_num
                taken.clear()
        except csv.Error as error:
            if "field limit" in str(error):
                raise too_long(self.file.path, f"line {finished + 1}: a quoted cell") from error
            raise _QuotingError(
                f"'{self.file.path.name}', line {finished + 1}: a quoted cell is not closed properly. "
                'Write a quote mark inside a cell as "".'
            ) from error

    def opening(self) -> list[Line]:
        """Return the first rows, and fewer of them if they are huge."""
        lines, size = [], 0
        for line in islice(self.lines(strict=False), ROWS_TO_INSPECT):
            lines.append(line._replace(raw=""))
            if (size := size + len(line.cells) + sum(map(len, line.cells))) > LONGEST_LINE:
                break
        return lines

    def body(self, header: Line) -> Iterator[Line]:
        named = max((at for at, cell in enumerate(header.cells, 1) if cell.strip()), default=len(header.cells))
        for line in self.lines(strict=True):
            if line.last <= header.last:
                continue
            # Under a header that ends in a comma, the rest of a sentence would pass for a column with no name.
            spills = self.separator == "," and len(line.cells) > named and line.cells[named].startswith(" ")
            width = named if spills else len(header.cells)
            if len(line.cells) > width and any(map(str.strip, line.cells[width:])):
                raise _QuotingError(
                    f"'{self.file.path.name}', line {line.last}: {len(line.cells)} cells under a header of {width}. "
                    f"Put quotes around a text that holds {self.separator!r}."
                )
            rule = self.separator == "|" and line.first == header.last + 1
            if not (rule and _MARKDOWN_RULE.fullmatch("".join(line.cells))):
                yield line


@dataclass(frozen=True)
class _Opening:
    """The first rows of a file under one separator."""

    dialect: _Dialect
    header: Line
    below: list[Line]
    titled: bool


def _find_opening(file: TextFile, names: TextNames) -> _Opening:
    """Choose the separator that gives a header with the text column's name, or else the widest and earliest."""
    found = []
    for separator in _SEPARATORS:
        dialect = _Dialect(file, separator)
        if lines := dialect.opening():
            at = find_header(lines, names)
            found.append(_Opening(dialect, lines[at], lines[at + 1 :], titled=at > 0))
    if not found:
        raise ConceptXError(f"'{file.path.name}' is empty.")

    def rank(opening: _Opening) -> tuple[int, ...]:
        header = opening.header
        return any(cell in names for cell in header.filled), len(header.cells) > 1, -header.first, len(header.cells)

    return max(found, key=rank)


def _without_header(file: TextFile, names: TextNames) -> _Opening:
    """Choose the separator that cuts every row alike, and not as the commas of sentences would.

    If the user names a later column than the first, there are several, so the rows may also be of unequal lengths.
    """
    dialects = (_Dialect(file, separator) for separator in (*_SEPARATORS, _WHOLE_LINE))
    *cut, whole = ((dialect, dialect.opening()) for dialect in dialects)
    if not whole[1]:
        raise ConceptXError(f"'{file.path.name}' is empty.")
    wide = [(dialect, lines) for dialect, lines in cut if any(len(line.cells) > 1 for line in lines)]
    even = [
        (dialect, lines)
        for dialect, lines in wide
        if len({len(line.cells) for line in lines}) == 1 and not all(line.spaced for line in lines)
    ]
    uneven = sorted(wide, key=lambda one: sum(len(line.cells) == 1 for line in one[1]))
    dialect, lines = [*even, *(uneven if names.chosen and "column_1" not in names else []), whole][0]
    return _Opening(dialect, absent_header(lines, names), lines, titled=False)


def _read(dialect: _Dialect, header: Line, *, titled: bool) -> Table:
    table = grid_table(header, lambda: dialect.body(header), titled=titled)
    separator = dialect.separator + " " * dialect.spaced if len(header.cells) > 1 else None
    doubts = check_quotes(dialect.file.path.name, dialect.body(header), separator)
    notes = [*dialect.file.notes, *table.notes, *doubts]
    return replace(table, notes=notes, separator=dialect.separator if dialect.separator in ";\t" else ",")


def _read_table(opening: _Opening) -> Table:
    dialect, header = opening.dialect, opening.header
    if len(header.cells) == 1:
        dialect = replace(dialect, separator=_WHOLE_LINE)
    elif header.spaced:
        dialect = replace(dialect, spaced=True)
        header = header._replace(cells=[cell.strip(' "') for cell in header.cells])
    dialects = [dialect, replace(dialect, trailing_spaces=True), replace(dialect, backslashes=True)]
    if dialect.separator in "\t|":
        dialects.insert(2, replace(dialect, quoted=False))  # Many programs write these with no quoting at all.
    errors = []
    for candidate in dialects:
        try:
            table = _read(candidate, header, titled=opening.titled)
            if not candidate.backslashes or any('\\"' in line for line in dialect.file.lines()):
                return table
        except _QuotingError as error:
            errors.append(error)
    raise errors[0]


def read_delimited(path: Path, names: TextNames) -> Table:
    return _read_table((_without_header if names.no_header else _find_opening)(TextFile(path), names))


def _is_a_table(opening: _Opening, names: TextNames) -> bool:
    header, tabs = opening.header, opening.dialect.separator == "\t"
    technical = any(is_technical(cell, names) for cell in header.filled)
    if len(header.cells) == 1:
        return technical and not opening.titled and bool(opening.below)
    named, signs = any(cell in names for cell in header.filled), signs_of_header(header, opening.below)
    even = all(len(line.cells) == len(header.cells) for line in opening.below)
    if tabs:
        return (named and (even or signs)) or (even and signs)
    return named and not opening.titled and (signs or (technical and even))


def read_text(path: Path, names: TextNames) -> Table:
    """Read a text from each line, unless there is a header: Excel saves tables as .txt too."""
    file = TextFile(path)
    if names.no_header and names.chosen:
        return read_delimited(path, names)
    opening = _find_opening(file, names)
    if not names.no_header and _is_a_table(opening, names):
        return _read_table(opening)

    def lines() -> Iterator[Line]:
        numbered = enumerate(_unfenced(file.lines()), 1)
        return (Line(at, at, at, [line.rstrip("\r\n")]) for at, line in numbered if line.strip())

    table = grid_table(Line(0, 0, 0, [names.names[0]]), lines, titled=False)
    return replace(table, one_text_a_line=True, notes=file.notes)
