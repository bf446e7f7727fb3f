"""The one reader of users' files: CSV, TSV, JSON lines, Parquet and plain text, streamed row by row."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conceptx_hub.data.delimited import find_layout
from conceptx_hub.errors import ConceptXError, first_line

TEXT_COLUMNS = (
    "text",
    "comment_text",
    "comment",
    "comments",
    "sentence",
    "message",
    "content",
    "body",
    "post",
    "tweet",
)

Row = dict[str, Any]


def column_key(name: str) -> str:
    """Return the form in which column names are compared: `Comment Text ` is `comment_text`."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def cell_text(cell: Any) -> str:
    """Return a cell as text; a missing cell is empty."""
    return "" if cell is None or cell != cell else str(cell)


@dataclass(frozen=True)
class Table:
    """A checked table. `rows()` streams it, and every row has every column."""

    name: str
    columns: list[str]
    length: int
    rows: Callable[[], Iterator[Row]]
    schema: Any = None  # The Arrow types, where the source has them.

    def find(self, names: Iterable[str]) -> str | None:
        """Return the column that matches the earliest of `names`, in any letter case."""
        for name in names:
            if name in self.columns:
                return name
            for column in self.columns:
                if column_key(column) == column_key(name):
                    return column
        return None

    def column(self, chosen: str | None, usual: Sequence[str], *, holding: str, option: str) -> str:
        """Return the column that the user chose, or else one with a usual name."""
        if found := self.find([chosen] if chosen else usual):
            return found
        problem = f"has no column '{chosen}'" if chosen else f"has no {holding} column that I recognise"
        listed = ", ".join(repr(column[:40]) for column in self.columns[:20])
        raise ConceptXError(f"'{self.name}' {problem}. Its columns are {listed}. Name one with {option}.")

    def text_column(self, chosen: str | None = None, usual: Sequence[str] = TEXT_COLUMNS) -> str:
        return self.column(chosen, usual, holding="text", option="--column")


def _delimited(path: Path, names: Sequence[str]) -> Table:
    keys = {column_key(name) for name in names}
    layout = find_layout(path, lambda cell: column_key(cell) in keys)
    length, filled = 0, set()
    for _, cells in layout.rows():
        length += 1
        filled |= {at for at, cell in enumerate(cells) if cell and cell.strip()}
    positions: dict[str, int] = {}
    for at, cell in enumerate(layout.header):
        name = cell.strip() or (f"column_{at + 1}" if at in filled else "")
        if name in positions:
            raise ConceptXError(f"'{path.name}' has two columns named {name[:40]!r}. Rename one.")
        if name:
            positions[name] = at

    def rows() -> Iterator[Row]:
        return ({name: cells[at] for name, at in positions.items()} for _, cells in layout.rows())

    return Table(path.name, list(positions), length, rows)


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with path.open(encoding="utf-8-sig") as lines:
        yield from ((number, line.rstrip("\n")) for number, line in enumerate(lines, 1) if line.strip())


def _json_lines(path: Path, _names: Sequence[str]) -> Table:
    def records() -> Iterator[Row]:
        for number, line in _lines(path):
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise ConceptXError(
                    f"'{path.name}', line {number}: {line[:30]!r} is not one JSON object. JSON lines hold one "
                    "object on each line, with no array around them, no commas between them and no comments."
                )
            yield record

    length = 0
    columns: Row = {}
    for record in records():
        length += 1
        columns |= dict.fromkeys(record)
    return Table(path.name, list(columns), length, lambda: (columns | record for record in records()))


def _plain_text(path: Path, names: Sequence[str]) -> Table:
    length = sum(1 for _ in _lines(path))
    return Table(path.name, [names[0]], length, lambda: ({names[0]: line} for _, line in _lines(path)))


def _parquet(path: Path, _names: Sequence[str]) -> Table:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    def unreadable(error: Exception) -> ConceptXError:
        return ConceptXError(f"'{path.name}' is not a readable Parquet file: {first_line(error)}")

    def rows() -> Iterator[Row]:
        try:
            with ParquetFile(path) as file:
                for batch in file.iter_batches(batch_size=1024):
                    yield from batch.to_pylist()
        except (pa.ArrowException, OSError) as error:
            raise unreadable(error) from error

    try:
        with ParquetFile(path) as file:
            return Table(path.name, file.schema_arrow.names, file.metadata.num_rows, rows, file.schema_arrow)
    except (pa.ArrowException, OSError) as error:
        raise unreadable(error) from error


READERS = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".json": _json_lines,
    ".parquet": _parquet,
    ".txt": _plain_text,
}


def open_table(path: str | Path, *, column: str | None = None, usual: Sequence[str] = TEXT_COLUMNS) -> Table:
    """Check a file from end to end, in constant memory, and return it ready to stream.

    `column`, or else `usual`, names the text column; it tells a header from a title above it.
    """
    path = Path(path)
    if not path.is_file():
        raise ConceptXError(f"There is no file '{path}'.")
    if path.suffix.lower() not in READERS:
        raise ConceptXError(f"Cannot read '{path.name}': its name must end in one of {', '.join(READERS)}.")
    try:
        table = READERS[path.suffix.lower()](path, [column] if column else usual)
    except UnicodeDecodeError as error:
        raise ConceptXError(f"'{path.name}' is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8).") from error
    if not table.length:
        raise ConceptXError(f"'{path.name}' has no rows.")
    return table
