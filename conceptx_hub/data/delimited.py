"""CSV and TSV as people save them: any usual separator, a title above the header, empty rows."""

import csv
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from operator import itemgetter
from pathlib import Path

from conceptx_hub.errors import ConceptXError

logger = logging.getLogger(__name__)

_SEPARATORS = (",", "\t", ";", "|")
_WHOLE_LINE = "\x1f"  # A separator that text does not hold, for a file with one column.
_ROWS_TO_INSPECT = 30

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Layout:
    """How one file is written, and on which line its header ends."""

    path: Path
    separator: str
    header: tuple[str, ...] = ()
    header_line: int = 0
    quoted: bool = True
    spaced: bool = False

    def _records(self, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
        with self.path.open(encoding="utf-8-sig", newline="") as lines:
            reader = csv.reader(
                lines,
                delimiter=self.separator,
                quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
                skipinitialspace=self.spaced,
                strict=strict,
            )
            finished = 0
            try:
                for cells in reader:
                    # A lone "" is how one-column files spell an empty cell; other blank rows are only spacing.
                    if any(cell.strip() for cell in cells) or (cells == [""] and len(self.header) == 1):
                        yield reader.line_num, cells
                    finished = reader.line_num
            except csv.Error as error:
                raise ConceptXError(
                    f"'{self.path.name}', line {finished + 1}: a quoted cell is not closed properly. "
                    'Write a quote mark inside a cell as "".'
                ) from error

    def opening(self) -> list[tuple[int, list[str]]]:
        return list(islice(self._records(strict=False), _ROWS_TO_INSPECT))

    def rows(self) -> Iterator[tuple[int, list[str | None]]]:
        """Yield each data row's line number and cells, None for a cell that the row lacks."""
        width = len(self.header)
        for line, cells in self._records(strict=True):
            if line <= self.header_line:
                continue
            if any(cell.strip() for cell in cells[width:]):
                raise ConceptXError(
                    f"'{self.path.name}', line {line}: {len(cells)} cells under a header of {width}. "
                    f"Put quotes around a text that holds {self.separator!r}."
                )
            if cells[0].startswith("```") and len(cells) < width:
                continue
            yield line, [*cells[:width], *[None] * (width - len(cells))]


def _find_header(path: Path, separator: str, is_known: Callable[[str], bool]) -> tuple[tuple[int, ...], Layout]:
    """Return the header under one separator, with a rank by which to compare separators."""
    opening = Layout(path, separator).opening()
    widths = [sum(bool(cell.strip()) for cell in cells) for _, cells in opening]
    known = [at for at, (_, cells) in enumerate(opening) if any(is_known(cell.strip(' "')) for cell in cells)]

    def heads_a_table(at: int) -> bool:
        return all(len(cells) == len(opening[at][1]) for _, cells in opening[at + 1 : at + 3])

    # Without a familiar name to go by, only narrower rows (a title, export details) are passed over.
    wider = [at for at, width in enumerate(widths) if width > max(widths[:at], default=1) and heads_a_table(at)]
    at = next(iter(known or wider), 0)
    if at + 1 in known[1:] and at + 2 < len(opening) and heads_a_table(at + 1):
        set_apart = opening[at + 1][0] > opening[at][0] + 1
        at += set_apart or widths[at + 1] > widths[at]  # The first was a title, such as "Comments".
    line, cells = opening[at] if opening else (0, [])
    return (bool(known), len(cells) > 1, -line, len(cells)), Layout(path, separator, tuple(cells), line)


def find_layout(path: Path, is_known: Callable[[str], bool]) -> Layout:
    """Find the separator and header, preferring a row that holds a column name for which `is_known` is true."""
    _, layout = max((_find_header(path, separator, is_known) for separator in _SEPARATORS), key=itemgetter(0))
    if not layout.header:
        raise ConceptXError(f"'{path.name}' is empty.")
    if layout.header_line > 1:
        logger.info("'%s': the header is on line %d; the lines above it are not data.", path.name, layout.header_line)
    if len(layout.header) == 1:
        return replace(layout, separator=_WHOLE_LINE)
    if all(cell.startswith(" ") for cell in layout.header[1:]):
        layout = replace(layout, spaced=True, header=tuple(cell.strip(' "') for cell in layout.header))
    if layout.separator == "\t":
        try:
            sum(1 for _ in layout.rows())
        except ConceptXError:
            return replace(layout, quoted=False)  # Many programs write TSV with no quoting at all.
    return layout
