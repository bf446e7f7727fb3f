"""Find the input files, and read each by its format."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

import pyarrow as pa

from conceptx_hub.bulk import json_lines
from conceptx_hub.bulk.parts import RECORD_FILE, Batch, Part, Survey, cuts_by_row, stamp_of
from conceptx_hub.bulk.records import batches_of, kinds_in
from conceptx_hub.data.columns import TEXT_COLUMNS, TextNames
from conceptx_hub.data.formats.parquet import cells_of, parquet_batches, parquet_layout
from conceptx_hub.data.opening import READERS, format_suffix, is_table_name, open_table
from conceptx_hub.data.tables import Table
from conceptx_hub.errors import ConceptXError, first_line
from conceptx_hub.text_files import named_encoding, naming_encoding

logger = logging.getLogger(__name__)

_JSON_LINES = tuple(f".{name}{end}" for name in ("jsonl", "ndjson", "json") for end in ("", *json_lines.COMPRESSED))


class UnreadableFileError(ConceptXError):
    """One file is at fault, so the others can go on."""


def is_json_lines(name: str) -> bool:
    return name.lower().endswith(_JSON_LINES)


def is_parquet(name: str) -> bool:
    return name.lower().endswith(".parquet")


def _inputs_among(files: list[Path]) -> list[Path]:
    """A folder of Parquet or JSON often has a table of statistics, or notes, beside its data."""
    data = [file for file in files if is_parquet(file.name) or is_json_lines(file.name)]
    others = [file for file in files if is_table_name(file)]
    return data or [file for file in others if format_suffix(file) != ".txt"] or others


def _fail(error: OSError) -> None:
    raise error


def _walk(top: Path) -> Iterator[Path]:
    """Yield a folder's files, less hidden ones, Spark's markers, and the outputs of this command."""
    seen: set[Path] = set()
    for folder, folders, names in os.walk(top, onerror=_fail, followlinks=True):
        real = Path(folder).resolve()
        if real in seen or (RECORD_FILE in names and seen):
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "_")))
        yield from (Path(folder, name) for name in names if not name.startswith((".", "_")))


def find_inputs(given: Sequence[str]) -> tuple[Path, list[str]]:
    """Return the folder that holds all the inputs, and their names within it."""
    folders, files = [], set()
    for name in given:
        path = Path(os.path.abspath(name))  # noqa: PTH100  # resolve() would give a link its target's name.
        if path.is_dir():
            found = list(_walk(path))
            if not (inputs := _inputs_among(found)):
                raise ConceptXError(f"'{name}' holds no file whose name ends in {', '.join(READERS)}.")
            if others := [file.name for file in {*found} - {*inputs}]:
                message = "Leaving out %d files of other kinds in '%s', such as '%s'. To score one, name it too."
                logger.info(message, len(others), name, min(others))
            files.update(inputs)
        elif not path.is_file():
            raise ConceptXError(
                f"There is no file or folder '{name}'. For a bucket or a Hub dataset, mount or copy it."
            )
        elif _inputs_among([path]):
            files.add(path)
        else:
            raise ConceptXError(f"Cannot read '{name}': its name must end in {', '.join(READERS)}, or that and .gz.")
        folders.append(path if path.is_dir() else path.parent)
    root = Path(os.path.commonpath(folders))
    return root, sorted(file.relative_to(root).as_posix() for file in files)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (ConceptXError, OSError, pa.ArrowException) as error:
        raise UnreadableFileError(f"Cannot read '{name}': {first_line(error)}") from error


def _survey_parquet(path: Path, part_bytes: int) -> Survey:
    stamp, (schema, groups) = stamp_of(path), parquet_layout(path)
    if len(set(schema.names)) < len(schema.names):
        raise ConceptXError(f"two columns are named {max(schema.names, key=schema.names.count)!r}. Rename one.")
    return Survey(stamp, {name: [] for name in schema.names}, cuts_by_row(path, groups, part_bytes))


def _survey_table(path: Path, part_bytes: int, column: str | None) -> Survey:
    stamp, table = stamp_of(path), open_table(path, column=column)
    return Survey(stamp, kinds_in(table.rows()), cuts_by_row(path, [table.length], part_bytes), as_table=column or "")


def _survey_json(path: Path, part_bytes: int, column: str | None) -> Survey:
    """Only flat JSON lines can be cut by byte, and go on past a bad line. Any other shape is a table."""
    if not is_table_name(path):
        return json_lines.survey(path, part_bytes)
    lines, names = None, TextNames([column] if column else TEXT_COLUMNS)
    with suppress(ConceptXError):
        lines = None if named_encoding() else json_lines.survey(path, part_bytes)
    if not lines:
        return _survey_table(path, part_bytes, column)
    one_document = format_suffix(path) == ".json" and sum(rows for _, rows, _ in lines.cuts) == 1
    if one_document or not any(name in names for name in lines.columns):
        with suppress(ConceptXError):
            return _survey_table(path, part_bytes, column)
    return lines


def survey(root: Path, name: str, part_bytes: int, column: str | None, encoding: str | None) -> Survey | str:
    """Return what a file holds, or a sentence on why it cannot be read."""
    try:
        with _reading(name), naming_encoding(encoding):
            if is_parquet(name):
                return _survey_parquet(root / name, part_bytes)
            return (_survey_json if is_json_lines(name) else _survey_table)(root / name, part_bytes, column)
    except UnreadableFileError as error:
        return str(error)


@lru_cache(maxsize=1)
def _table(path: Path, _stamp: str, column: str) -> Table:
    """Opening reads the whole file, and a worker's next part is likely to be of the same one."""
    return open_table(path, column=column or None, quiet=True)


def read_part(root: Path, part: Part, column: str, json_types: Mapping[str, str]) -> Iterator[Batch]:
    """Yield a part's rows in order, and fail if the file is no longer the one that was cut."""
    path = root / part.file

    def check_unchanged() -> None:
        if stamp_of(path) != part.stamp:
            raise ConceptXError("it changed during the run.")

    with _reading(part.file):
        check_unchanged()
        if is_parquet(part.file):
            batches = parquet_batches(path, part.start, part.start + part.rows)
            yield from (Batch(rows, cells_of(rows[column]), {}) for rows in batches)
        elif part.as_table is None:
            yield from batches_of(json_lines.read(path, part), column, json_types)
        else:
            rows = islice(_table(path, part.stamp, part.as_table).rows(), part.start, part.start + part.rows)
            yield from batches_of(((row, None) for row in rows), column, json_types)
        check_unchanged()
