"""Files of JSON lines that only grow, so that a crash costs no more than the line that was being written."""

import json
import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

OWNER_ONLY = 0o600


def encoded(values: Iterable[Any]) -> bytes:
    """Return a line for each, in ASCII, so that no reader has to guess the encoding or what ends a line."""
    return "".join(json.dumps(value) + "\n" for value in values).encode()


def value_of(line: bytes) -> Any:
    """Return a line's JSON, or None if it is not whole."""
    with suppress(ValueError, RecursionError):
        return json.loads(line)


def is_torn(line: bytes, opening: bytes = b"") -> bool:
    """Tell whether a crash cut short a line that starts so. After a power cut, zeros may stand for the rest."""
    if not line or line.endswith(b"\n") or value_of(line) is not None:
        return False
    return opening.startswith(line.rstrip(b"\0")[: len(opening)])


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[BinaryIO]:
    """Open or make a file, and keep other writers out. With no `wait`, one that is in use raises BlockingIOError."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A buffer would write again what was taken back after a failure.
    with open(path, "a+b", buffering=0, opener=lambda name, flags: os.open(name, flags, OWNER_ONLY)) as file:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except OSError as error:
                if isinstance(error, BlockingIOError):  # Any other is from a network drive that has no locks.
                    raise
        yield file


def lines_of(file: BinaryIO) -> Iterator[bytes]:
    with open(file.fileno(), "rb", closefd=False) as buffered:
        buffered.seek(0)
        yield from buffered


def mend(file: BinaryIO, opening: bytes = b"") -> bool:
    """Make the file end with a whole line. Tell whether a torn one was removed."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - 1, 0))
    if file.read(1) in (b"", b"\n"):
        return False
    (last,) = deque(lines_of(file), maxlen=1)
    if torn := is_torn(last, opening):
        file.truncate(size - len(last))
    else:
        file.write(b"\n")  # An editor may leave it off.
    return torn


def append(file: BinaryIO, lines: bytes, *, sync: bool = False) -> None:
    """Add all the lines or none. With `sync`, they outlast a power cut."""
    size = file.seek(0, os.SEEK_END)
    try:
        while lines:
            lines = lines[file.write(lines) :]
        if sync:
            os.fsync(file.fileno())
    except OSError:
        file.truncate(size)
        raise
