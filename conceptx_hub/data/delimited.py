"""CSV and TSV as people save them: any usual separator, a title above the header, empty rows."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from conceptx_hub.errors import ConceptXError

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


def _header_candidates(path: Path, is_known: Callable[[str], bool]) -> Iterator[tuple[tuple[int, ...], Layout]]:
    for separator in _SEPARATORS:
        opening = Layout(path, separator).opening()
        for at, (line, cells) in enumerate(opening):
            named = sum(bool(cell.strip()) for cell in cells)
            known = any(is_known(cell.strip(' "')) for cell in cells)
            fits = all(len(later) == len(cells) for _, later in opening[at + 1 : at + 3])
            above = max((sum(bool(cell.strip()) for cell in row) for _, row in opening[:at]), default=0)
            # Only narrower rows (a title, export details) are passed over without a familiar column name.
            if (known and (named > above or not at or fits)) or (named > max(above, 1) and fits):
                yield (known and named >= above, named > 1, -at, named), Layout(path, separator, tuple(cells), line)


def find_layout(path: Path, is_known: Callable[[str], bool]) -> Layout:
    """Find the separator and header, preferring a row that holds a column name for which `is_known` is true."""
    opening = Layout(path, _WHOLE_LINE).opening()
    if not opening:
        raise ConceptXError(f"'{path.name}' is empty.")
    one_column = Layout(path, _WHOLE_LINE, (opening[0][1][0],), opening[0][0])
    candidates = list(_header_candidates(path, is_known))
    layout = max(candidates, key=lambda candidate: candidate[0])[1] if candidates else one_column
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
