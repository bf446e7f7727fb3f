"""Write rows as CSV, TSV, JSON lines or Parquet, streamed and atomically."""

import csv
import json
import math
import re
from collections.abc import Iterable, Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from conceptx_hub.data.cells import Row, cell_text, valid_unicode
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import atomic_file

WRITABLE = (".csv", ".tsv", ".jsonl", ".parquet")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"\s*[+-]?\d[\d.,]*([eE][+-]?\d+)?\s*")
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}  # JSON allows them; `splitlines` cuts there.


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def json_line(value: Any, *, ensure_ascii: bool = False) -> str:
    """Return JSON that any parser takes: NaN and the infinities are null, and dates and bytes are text."""
    try:
        return json.dumps(value, ensure_ascii=ensure_ascii, allow_nan=False, default=cell_text)
    except ValueError:
        return json.dumps(_finite(value), ensure_ascii=ensure_ascii, default=cell_text)


def _as_text(cell: Any) -> str | None:
    if isinstance(cell, dict | list):
        return valid_unicode(json_line(cell))
    return None if cell is None or cell != cell else cell_text(cell)


def spreadsheet_cell(cell: Any) -> str:
    """Return a cell that a spreadsheet will show rather than run: a would-be formula gets a leading apostrophe."""
    text = _as_text(cell) or ""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def spreadsheet_number(number: float, mark: str, *, reached: bool | None = None) -> str:
    """Return a score to four places. Rounding never takes it across a threshold that it `reached`, or did not."""
    rounding = {True: ROUND_CEILING, False: ROUND_FLOOR, None: ROUND_HALF_EVEN}[reached]
    if not math.isfinite(number):
        return ""
    return f"{Decimal(str(number)).quantize(Decimal('0.0001'), rounding):zf}".replace(".", mark)


def check_writable(path: str | Path) -> None:
    """Refuse a file name whose format cannot be written."""
    if Path(path).suffix.lower() not in WRITABLE:
        raise ConceptXError(f"Cannot write '{path}': its name must end in one of {', '.join(WRITABLE)}.")


def _write_parquet(path: Path, columns: Mapping[str, Any], rows: Iterable[Row]) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    schema = pa.schema((valid_unicode(name), kind or "string") for name, kind in columns.items())
    remaining = iter(rows)
    with ParquetWriter(path, schema) as writer:
        while batch := list(islice(remaining, 4096)):
            cells = [
                [_as_text(row.get(name)) if kind is None else row.get(name) for row in batch]
                for name, kind in columns.items()
            ]
            writer.write_table(pa.Table.from_arrays(cells, schema=schema))


def write_table(path: str | Path, columns: Mapping[str, Any], rows: Iterable[Row], separator: str = ",") -> None:
    """Write `rows` in the format that the name implies. `columns` gives each one's Arrow type, or None for text."""
    check_writable(path)
    suffix = Path(path).suffix.lower()
    with atomic_file(path) as draft:
        if suffix == ".parquet":
            _write_parquet(draft, columns, rows)
            return
        encoding = "utf-8-sig" if suffix == ".csv" else "utf-8"  # Excel takes a CSV for UTF-8 only by its mark.
        with draft.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
            if suffix == ".jsonl":
                file.writelines(json_line(row).translate(_LINE_BREAKS) + "\n" for row in rows)
                return
            writer = csv.writer(file, delimiter="\t" if suffix == ".tsv" else separator)
            writer.writerow(map(spreadsheet_cell, columns))
            writer.writerows([spreadsheet_cell(row.get(name)) for name in columns] for row in rows)
