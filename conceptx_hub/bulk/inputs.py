"""Find the input files, and read each by its format."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from conceptx_hub.bulk import json_lines
from conceptx_hub.bulk.parts import RECORD_FILE, Batch, Part, Survey, stamp_of
from conceptx_hub.data.formats.parquet import cells_of, parquet_batches, parquet_layout
from conceptx_hub.errors import ConceptXError, first_line

logger = logging.getLogger(__name__)

_JSON_LINES = tuple(f".{name}{end}" for name in ("jsonl", "ndjson", "json") for end in ("", *json_lines.COMPRESSED))
_FORMATS = "Parquet (.parquet) or JSON lines (.jsonl, .ndjson or .json, perhaps with .gz, .zst or .bz2)"
_LEAST_ROW_BYTES = 64  # A row that compresses to almost nothing is no quicker to score.
# A row group can only be read from its start, so cutting it ever finer would take quadratic time.
_MOST_PARTS_OF_A_GROUP = 64


class UnreadableFileError(ConceptXError):
    """One file is at fault, so the others can go on."""


def is_json_lines(name: str) -> bool:
    return name.lower().endswith(_JSON_LINES)


def _is_input(name: str) -> bool:
    return is_json_lines(name) or name.lower().endswith(".parquet")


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
            others = [file.name for file in found if not _is_input(file.name)]
            if len(others) == len(found):
                raise ConceptXError(f"'{name}' holds no {_FORMATS} file.")
            if others:
                logger.info(
                    "Leaving out %d files of other kinds in '%s', such as '%s'.", len(others), name, min(others)
                )
            files |= {file for file in found if _is_input(file.name)}
        elif not path.is_file():
            raise ConceptXError(
                f"There is no file or folder '{name}'. For a bucket or a Hub dataset, mount or copy it."
            )
        elif _is_input(path.name):
            files.add(path)
        else:
            raise ConceptXError(f"'{name}' is not {_FORMATS}. `conceptx toxicity --file` reads other kinds of file.")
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
    rows = sum(groups)
    row_bytes = max(_LEAST_ROW_BYTES, path.stat().st_size // max(1, rows))
    size = max(1, part_bytes // row_bytes, max(groups, default=0) // _MOST_PARTS_OF_A_GROUP)
    cuts = [[start, min(size, rows - start), start + 1] for start in range(0, rows, size)]
    return Survey(stamp, {name: [] for name in schema.names}, cuts)


def survey(root: Path, name: str, part_bytes: int) -> Survey:
    with _reading(name):
        return (json_lines.survey if is_json_lines(name) else _survey_parquet)(root / name, part_bytes)


def read_part(root: Path, part: Part, column: str, json_types: Mapping[str, str]) -> Iterator[Batch]:
    """Yield a part's rows in order, and fail if the file is no longer the one that was cut."""
    path = root / part.file

    def check_unchanged() -> None:
        if stamp_of(path) != part.stamp:
            raise ConceptXError("it changed during the run.")

    with _reading(part.file):
        check_unchanged()
        if is_json_lines(part.file):
            yield from json_lines.read(path, part, column, json_types)
        else:
            batches = parquet_batches(path, part.start, part.start + part.rows)
            yield from (Batch(rows, cells_of(rows[column]), {}) for rows in batches)
        check_unchanged()
