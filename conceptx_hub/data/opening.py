"""The one way to a user's file."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from conceptx_hub.data.columns import TEXT_COLUMNS, TextNames
from conceptx_hub.data.formats.delimited import read_delimited, read_text
from conceptx_hub.data.formats.json_tables import read_json
from conceptx_hub.data.formats.parquet import read_parquet
from conceptx_hub.data.formats.workbook import read_workbook
from conceptx_hub.data.tables import Table
from conceptx_hub.errors import ConceptXError

READERS: dict[str, Callable[[Path, TextNames], Table]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".txt": read_text,
    ".json": read_json,
    **dict.fromkeys((".jsonl", ".ndjson"), partial(read_json, by_line=True)),
    ".parquet": read_parquet,
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook),
}
PROMPT_COLUMNS = ("prompt", "input", "instruction", "question", "text", "sentence")


def format_suffix(path: str | Path) -> str:
    """Return the ending that gives a file's format: `.csv` for `Comments.CSV.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz").removesuffix(".gzip")).suffix


def is_table_name(path: str | Path) -> bool:
    return format_suffix(path) in READERS


def open_table(
    path: str | Path,
    *,
    column: str | None = None,
    usual: Sequence[str] = TEXT_COLUMNS,
    no_header: bool = False,
    quiet: bool = False,
) -> Table:
    """Check a file from end to end, and return it ready to stream.

    `column`, or else `usual`, names the text column; it tells a header from a title, and finds an export's rows.
    """
    path = Path(path)
    if not path.is_file():
        raise ConceptXError(f"'{path}' is a folder; name a file." if path.is_dir() else f"There is no file '{path}'.")
    if path.suffix.lower() == ".zip":
        raise ConceptXError(f"'{path.name}' is an archive. Unpack it, and name a file from it.")
    if not is_table_name(path):
        raise ConceptXError(f"Cannot read '{path.name}': its name must end in {', '.join(READERS)}, or that and .gz.")
    try:
        found = READERS[format_suffix(path)](path, TextNames([column] if column else usual, bool(column), no_header))
    except RecursionError as error:
        raise ConceptXError(f"'{path.name}' is too deeply nested to be a table.") from error
    if no_header and not found.sheet_rows:
        raise ConceptXError(f"'{path.name}' always names its columns. Only CSV, text and workbooks can lack a header.")
    if not found.length:
        raise ConceptXError(f"'{path.name}' has no rows.")
    table = replace(found, name=path.name, notes=[], quiet=quiet)
    for note in found.notes:
        table.note(note, logging.WARNING)
    return table
