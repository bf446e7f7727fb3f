"""Write rows as CSV, TSV, JSON lines or Parquet, streamed and atomically."""

import csv
import json
import re
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from conceptx_hub.data.tables import Row
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import atomic_file

WRITABLE = (".csv", ".tsv", ".jsonl", ".parquet")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"\s*[+-]?\d[\d.,]*([eE][+-]?\d+)?\s*")


def _as_text(cell: Any) -> str | None:
    if isinstance(cell, dict | list):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return None if cell is None else str(cell)


def spreadsheet_cell(cell: Any) -> str:
    """Return a cell that a spreadsheet will show rather than run: a would-be formula gets a leading apostrophe."""
    text = _as_text(cell) or ""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def check_writable(path: str | Path) -> None:
    """Refuse a file name whose format cannot be written."""
    if Path(path).suffix.lower() not in WRITABLE:
        raise ConceptXError(f"Cannot write '{path}': its name must end in one of {', '.join(WRITABLE)}.")


def _write_parquet(path: Path, columns: Mapping[str, Any], rows: Iterable[Row]) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    schema = pa.schema({name: kind or "string" for name, kind in columns.items()})
    untyped = [name for name, kind in columns.items() if kind is None]
    converted = (row | {name: _as_text(row.get(name)) for name in untyped} for row in rows)
    with ParquetWriter(path, schema) as writer:
        while batch := list(islice(converted, 4096)):
            writer.write_table(pa.Table.from_pylist(batch, schema))


def write_table(path: str | Path, columns: Mapping[str, Any], rows: Iterable[Row]) -> None:
    """Write `rows` in the format that the name implies. `columns` gives each one's Arrow type, or None for text."""
    check_writable(path)
    suffix = Path(path).suffix.lower()
    with atomic_file(path) as draft:
        if suffix == ".parquet":
            _write_parquet(draft, columns, rows)
            return
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            if suffix == ".jsonl":
                file.writelines(json.dumps(row, ensure_ascii=False, default=str) + "\n" for row in rows)
                return
            writer = csv.writer(file, delimiter="\t" if suffix == ".tsv" else ",")
            writer.writerow(map(spreadsheet_cell, columns))
            writer.writerows([spreadsheet_cell(row.get(name)) for name in columns] for row in rows)
