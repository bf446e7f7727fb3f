"""Read a visitor's file, within the limits. It is first tried in a process that has little time and memory.

A small file can stand for a huge table in many ways: compression, Parquet's dictionaries, a footer that lies, a
million columns, one cell in a sheet's far corner. Reading it under limits catches them all.
"""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Collection
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from threading import Semaphore
from typing import Any

from conceptx_hub.app.serving import limits
from conceptx_hub.data.formats.json_tables import SeveralListsError
from conceptx_hub.data.opening import format_suffix, open_table
from conceptx_hub.data.tables import Table
from conceptx_hub.errors import ConceptXError
from conceptx_hub.text_files import open_bytes

_TOO_LARGE = f"The file holds too much: the limits are {limits.FILE_LIMITS}."
_CPU_SECONDS = 1.5  # Not time on the clock, which a busy server would use up on an honest file.
_MEMORY_BYTES = 2**29
_PROBES_AT_ONCE = Semaphore(4)
_PROBE_SECONDS = 30
# Thread pools and Arrow's own allocator reserve more memory than a probe is allowed.
_PROBE_SETTINGS = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# The last words of Python, Rust and C++ when they are refused memory.
_OUT_OF_MEMORY = re.compile(r"MemoryError|memory allocation of \d+ bytes failed|bad_alloc")


def uploaded_path(file: Any, uploads: Collection[str]) -> Path:
    """Return a file's path only if it was uploaded here and has not been deleted since."""
    path = file.get("path") if isinstance(file, dict) else None
    if not isinstance(path, str) or path not in uploads:
        raise ConceptXError(f"Upload the file again: uploads are deleted after {limits.FILE_MINUTES} minutes.")
    return Path(path)


def read_upload(path: Path, column: str | None = None, *, no_header: bool = False) -> Table:
    """Return a table that is within the limits, held in memory and never logged. `column` helps to find its rows."""
    _probe(path, column, no_header)
    table = open_table(path, column=column, no_header=no_header, quiet=True)
    rows = list(table.rows())
    return replace(table, rows=lambda: iter(rows))


def _probe(path: Path, column: str | None, no_header: bool) -> None:
    if column and not column.isprintable():
        raise ConceptXError("A column's name cannot hold control characters.")
    with _PROBES_AT_ONCE:
        try:
            problem = subprocess.run(
                [sys.executable, "-m", __name__, path.resolve(), column or "", str(no_header)],
                cwd=Path(__file__).parents[3],
                env=os.environ | _PROBE_SETTINGS | {"PYTHONIOENCODING": "utf-8:replace"},
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_PROBE_SECONDS,
                check=True,
            ).stdout.strip()
        except subprocess.TimeoutExpired:
            problem = "The server is too busy to read the file. Try again in a moment."
        except subprocess.CalledProcessError as crash:
            out_of_time = sys.platform != "win32" and crash.returncode == -signal.SIGPROF
            unreadable = f"The server could not read '{path.name}'. It may be damaged; try saving it again as CSV."
            problem = _TOO_LARGE if out_of_time or _OUT_OF_MEMORY.search(crash.stderr) else unreadable
    if problem:
        raise ConceptXError(problem)


def _check(path: Path, column: str | None, no_header: bool) -> None:
    with open_bytes(path) as file:
        if len(file.read(limits.MAX_FILE_BYTES + 1)) > limits.MAX_FILE_BYTES:
            raise ConceptXError(_TOO_LARGE)
    table = open_table(path, column=column, no_header=no_header, quiet=True)
    for count, things, limit in (
        (table.length, "rows", limits.MAX_ROWS),
        (len(table.columns), "columns", limits.MAX_COLUMNS),
    ):
        if count > limit:
            raise ConceptXError(f"The file has {count:,} {things}, over the limit of {limit:,}.")
    size = 0
    for number, row in enumerate(table.rows(), 1):
        size += sum(len(str(cell)) for cell in row.values() if cell is not None)
        if size > limits.MAX_FILE_BYTES or number > limits.MAX_ROWS:
            raise ConceptXError(_TOO_LARGE)


def _as_probe(path: str, column: str, no_header: str) -> None:
    """Confine this process, and print why the file must be refused, if it must."""
    import_module("pyarrow.parquet" if format_suffix(path) == ".parquet" else "chardet")  # Off the clock.
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    try:
        _check(Path(path), column or None, no_header == str(True))
    except SeveralListsError:
        pass  # It is within the limits so far, and the server's own reading asks which list is meant.
    except ConceptXError as error:
        print(_TOO_LARGE if isinstance(error.__cause__, MemoryError) else error)


if __name__ == "__main__":
    _as_probe(*sys.argv[1:])
