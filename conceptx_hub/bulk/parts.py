"""How an input file is cut into parts, the units of work."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa


def stamp_of(path: Path) -> str:
    """Return what tells a changed file without reading it: its size and the time of its last change."""
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


@dataclass(frozen=True)
class Survey:
    """What one look at a file found."""

    stamp: str
    columns: dict[str, list[str]]  # For JSON lines, the kinds of value in each.
    cuts: list[list[int]]  # Each part's `start`, `rows` and `line`.

    def parts(self, file: str) -> list["Part"]:
        return [Part(file, self.stamp, number, *cut) for number, cut in enumerate(self.cuts)]


@dataclass(frozen=True)
class Part:
    file: str  # Relative to the inputs' folder.
    stamp: str
    number: int
    start: int  # A row of a Parquet file, or a byte of JSON lines.
    rows: int
    line: int  # The number of its first line or row.

    @property
    def output(self) -> str:
        """Where its results go, relative to the output folder. Subfolders stay, and so do partitions named by them."""
        return f"{self.file}.{self.number:05d}.parquet"


def cells_of(column: pa.Array) -> list[Any]:
    try:
        return column.to_pylist()
    except UnicodeDecodeError:  # Not every writer of Parquet checks its text.
        return column.cast(pa.large_binary()).to_pylist()


class Batch(NamedTuple):
    rows: pa.RecordBatch  # The user's own columns.
    cells: list[Any]  # Each row's text cell, as the file has it.
    problems: dict[int, str]  # Why a row could not be read, by its place in the batch.
