"""Read an upload in a process that has little time and memory, and print why it must be refused, if it must.

A small file can stand for a huge table in many ways: compression, Parquet's dictionaries, a footer that lies, a
million columns, one cell in a sheet's far corner. Reading it under limits catches them all.
"""

import signal
import sys
from importlib import import_module
from pathlib import Path

from conceptx_hub.app.serving import limits
from conceptx_hub.data.opening import format_suffix, open_table
from conceptx_hub.errors import ConceptXError
from conceptx_hub.text_files import open_bytes

TOO_LARGE = f"The file holds too much: the limits are {limits.FILE_LIMITS}."
_CPU_SECONDS = 1.5  # Not time on the clock, which a busy server would use up on an honest file.
_MEMORY_BYTES = 2**29


def _confine() -> None:
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))


def _check(path: Path, column: str | None, no_header: bool) -> None:
    with open_bytes(path) as file:
        if len(file.read(limits.MAX_FILE_BYTES + 1)) > limits.MAX_FILE_BYTES:
            raise ConceptXError(TOO_LARGE)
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
            raise ConceptXError(TOO_LARGE)


def main(path: str, column: str, no_header: str) -> None:
    import_module("pyarrow.parquet" if format_suffix(path) == ".parquet" else "chardet")  # Off the clock.
    _confine()
    try:
        _check(Path(path), column or None, no_header == str(True))
    except ConceptXError as error:
        print(TOO_LARGE if isinstance(error.__cause__, MemoryError) else error)


if __name__ == "__main__":
    main(*sys.argv[1:])
