"""How inputs are cut into parts, and the output folder's record of that, by which a rerun knows what is left."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from filelock import FileLock, Timeout

from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import StoredFormat, require_unused, require_writable_folder

# Readers of Parquet folders pass over names that start with an underscore.
RECORD_FILE = "_conceptx.json"
DRAFTS_FOLDER = "_drafts"
SUCCESS_FILE = "_SUCCESS"
_LOCK_FILE = "_conceptx.lock"
FORMAT = StoredFormat("conceptx-bulk", 1)
_LEAST_ROW_BYTES = 64  # A row that compresses to almost nothing is no quicker to score.
# A row group or a CSV file can only be read from its start, so cutting it ever finer would take quadratic time.
_MOST_PARTS_OF_A_GROUP = 64


def stamp_of(path: Path) -> str:
    """Return what tells a changed file without reading it: its size and the time of its last change."""
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


def cuts_by_row(path: Path, groups: Sequence[int], part_bytes: int) -> list[list[int]]:
    """Cut a file whose rows come in groups of these sizes."""
    rows = sum(groups)
    row_bytes = max(_LEAST_ROW_BYTES, path.stat().st_size // max(1, rows))
    size = max(1, part_bytes // row_bytes, max(groups, default=0) // _MOST_PARTS_OF_A_GROUP)
    return [[start, min(size, rows - start), start + 1] for start in range(0, rows, size)]


@dataclass(frozen=True)
class Survey:
    """What one look at a file found."""

    stamp: str
    columns: dict[str, list[str]]  # Except in Parquet, the kinds of value in each.
    cuts: list[list[int]]  # Each part's `start`, `rows` and `line`.
    as_table: str | None = None  # For a file that `open_table` reads: the column that was named, or "".

    def parts(self, file: str) -> list["Part"]:
        return [
            Part(file, self.stamp, number, start, rows, line, self.as_table)
            for number, (start, rows, line) in enumerate(self.cuts)
        ]


@dataclass(frozen=True)
class Part:
    file: str  # Relative to the inputs' folder.
    stamp: str
    number: int
    start: int  # A row, or a byte of JSON lines.
    rows: int
    line: int  # The number of its first line or row.
    as_table: str | None = None

    @property
    def output(self) -> str:
        """Where its results go, relative to the output folder. Subfolders stay, and so do partitions named by them."""
        return f"{self.file}.{self.number:05d}.parquet"


class Batch(NamedTuple):
    rows: pa.RecordBatch  # The user's own columns.
    cells: list[Any]  # Each row's text cell, as the file has it.
    problems: dict[int, str]  # Why a row could not be read, by its place in the batch.


@dataclass(frozen=True)
class Record:
    settings: dict[str, Any]  # All that decides the results, named as a message would name it.
    files: dict[str, Survey]

    @classmethod
    def load(cls, output: Path) -> "Record":
        """Read a folder's record. A run that finished no part binds the next one to nothing."""
        if not (output / RECORD_FILE).is_file():
            return cls({}, {})
        content = FORMAT.read(output / RECORD_FILE)
        try:
            record = cls(dict(content["settings"]), {name: Survey(**one) for name, one in content["files"].items()})
            started = any(record.finished(output, name) for name in record.files)
        except (AttributeError, KeyError, TypeError) as error:
            raise ConceptXError(f"'{output / RECORD_FILE}' is damaged. Name a new folder with --output.") from error
        return record if started else cls({}, {})

    def save(self, output: Path) -> None:
        FORMAT.write(output / RECORD_FILE, asdict(self))

    def finished(self, output: Path, name: str) -> list[Path]:
        """Return the results that exist for one input file."""
        return [output / part.output for part in self.files[name].parts(name) if (output / part.output).is_file()]

    def require_same(self, settings: dict[str, Any], output: Path) -> None:
        """Refuse to mix results that were made in different ways."""
        if self.settings and self.settings.get("release") != settings["release"]:
            raise ConceptXError(
                f"'{output}' holds results that were made with another release of this package, and old and new rows "
                "are never mixed. They are left as they are. To start again, name a new folder with --output."
            )
        if others := [name for name, value in settings.items() if self.settings.get(name, value) != value]:
            raise ConceptXError(
                f"'{output}' holds results that were made with another {' and '.join(others)}. "
                "Run it as before to go on, or name a new folder with --output."
            )


@contextmanager
def claimed(output: Path) -> Iterator[None]:
    """Keep other runs out of a folder that is new or is this command's. The system frees a killed run's lock."""
    if not any((output / name).is_file() for name in (RECORD_FILE, _LOCK_FILE)):
        require_unused(output)
    require_writable_folder(output / RECORD_FILE)  # It is written in place, so it may be a mounted volume.
    is_new = not output.exists()
    output.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(output / _LOCK_FILE).acquire(timeout=0)
    except Timeout:
        raise ConceptXError(f"Another run is writing '{output}'. Wait for it, or name another folder.") from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):
                (output / _LOCK_FILE).unlink()
                if is_new:
                    output.rmdir()  # Only if nothing was written.
