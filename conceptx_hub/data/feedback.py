"""A file of moderators' verdicts that grows a line at a time. Each line is an ordinary labelled row."""

import json
import logging
import os
import stat
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from conceptx_hub.data.cells import valid_unicode
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import StoredFormat
from conceptx_hub.text_files import bounded_lines, open_bytes

logger = logging.getLogger(__name__)

FORMAT = StoredFormat("conceptx-feedback", 1)
_OPENING = json.dumps({"format": FORMAT.name}).removesuffix("}").encode()
_SUFFIXES = (".jsonl", ".ndjson")
_OWNER_ONLY = 0o600
MAX_ID_CHARACTERS = 256


class Verdict(NamedTuple):
    text: str
    label: float  # From 0 to 1. Above 0.5 is toxic.
    source: str
    id: str | int | None = None  # The site's own, by which an appeal is traced.


class NoRoomError(ConceptXError):
    """The lines would take the file past its limit."""

    def __init__(self, size: int, needed: int) -> None:
        super().__init__(f"The file has {size:,} bytes, and no room for {needed:,} more.")
        self.size, self.needed = size, needed


def _row(line: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(row := json.loads(line), dict):
            return row
    return {}


def _is_feedback(line: bytes, path: Path) -> bool:
    """Tell whether this is a whole line of feedback, and refuse one that this release cannot read."""
    if FORMAT.name.encode() not in line or (row := _row(line)).get("format") != FORMAT.name:
        return False
    found = row.get("format_version")
    if not isinstance(found, int) or found < 1:
        raise ConceptXError(f"'{path}' has a line of feedback with no valid format_version.")
    if found > FORMAT.version:
        newer = f"has format version {found}, and this release reads up to {FORMAT.version}"
        raise ConceptXError(f"'{path}' {newer}. Upgrade conceptx-hub.")
    return True


def _is_torn(line: bytes) -> bool:
    """Tell whether a crash cut this line of feedback short. After a power cut, zeros may stand for the rest."""
    if not line or line.endswith(b"\n") or _row(line):
        return False
    return _OPENING.startswith(line.rstrip(b"\0")[: len(_OPENING)])


@contextmanager
def _locked(path: Path) -> Iterator[BinaryIO]:
    """Open the file anew each time, so that one which was moved away is left alone and another begins."""
    with open(path, "a+b", buffering=0, opener=lambda name, flags: os.open(name, flags, _OWNER_ONLY)) as file:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # Some network drives have no locks.
                fcntl.flock(file, fcntl.LOCK_EX)
        yield file


@contextmanager
def _lines(file: BinaryIO) -> Iterator[Iterator[bytes]]:
    """Read through a buffer. Writes have none, since it would write again what was taken back after a failure."""
    with open(file.fileno(), "rb", closefd=False) as buffered:
        buffered.seek(0)
        yield buffered


def _mend(file: BinaryIO, path: Path) -> int:
    """Make the file end with a whole line, and return its size."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - 1, 0))
    if file.read(1) in (b"", b"\n"):
        return size
    with _lines(file) as lines:
        (last,) = deque(lines, maxlen=1)
    if not _is_torn(last):  # An editor may leave the last line end off.
        return size + file.write(b"\n")
    logger.warning("Removed half a line, which a crash left at the end of '%s'. It was never acknowledged.", path)
    return file.truncate(size - len(last))


def _encoded(verdicts: Sequence[Verdict]) -> bytes:
    stamp = FORMAT.stamp | {"time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())}
    rows = (
        stamp
        | ({} if one.id is None else {"id": one.id})
        | {"source": one.source, "label": one.label, "text": valid_unicode(one.text)}
        for one in verdicts
    )
    # As ASCII, so that no reader has to guess the encoding or can take a character for a line end.
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def _is_at(file: BinaryIO, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False


def _append_unless_moved(file: BinaryIO, path: Path, left: bytes, limit: int) -> bool:
    """Lines count only if the file still has its name after they are written. Once moved, it may have been read."""
    with _lines(file) as lines:
        first = next(lines, b"")
    if first and not (_is_feedback(first, path) or _is_torn(first)):
        raise ConceptXError(f"'{path}' holds something other than feedback. Move it, or name a new file.")
    if os.fstat(file.fileno()).st_mode & 0o077:
        with suppress(PermissionError, FileNotFoundError):  # Another user's file is shared on purpose.
            path.chmod(_OWNER_ONLY)
    size = _mend(file, path)
    if not _is_at(file, path):
        return False
    if left and size + len(left) > limit:
        raise NoRoomError(size, len(left))
    try:
        while left:
            left = left[file.write(left) :]
        if _is_at(file, path):
            os.fsync(file.fileno())
            return True
    except OSError:
        file.truncate(size)
        raise
    file.truncate(size)
    return False


def append_verdicts(path: Path, verdicts: Sequence[Verdict], limit: int) -> None:
    """Put all the verdicts on the disk, or none of them. The file never grows past `limit` bytes."""
    with suppress(FileNotFoundError):
        if not stat.S_ISREG(path.stat().st_mode):  # One look, since it may be moved between two.
            raise ConceptXError(f"'{path}' is a folder or a device; name a file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    lines, stored = _encoded(verdicts), False
    while not stored:
        with _locked(path) as file:
            stored = _append_unless_moved(file, path, lines, limit)


def start_feedback(path: Path) -> None:
    """Make the file or mend it, and refuse a path that could not take verdicts or be read back."""
    if path.suffix.lower() not in _SUFFIXES:
        raise ConceptXError(f"The feedback file is JSON Lines, so its name must end in .jsonl, unlike '{path}'.")
    try:
        append_verdicts(path, [], 0)
    except OSError as error:
        raise ConceptXError(f"Cannot write feedback to '{path}': {error.strerror}.") from error


def check_feedback(source: str | Path) -> None:
    """Before a source is read: refuse feedback from a newer release, and remove half a line that a crash left.

    Any other file, a folder or a Hub id passes untouched.
    """
    path = Path(source)
    if not (path.is_file() and path.name.lower().removesuffix(".gz").endswith(_SUFFIXES)):
        return
    found, line = False, b""
    with open_bytes(path) as lines:
        for line in bounded_lines(lines, path):  # Every one, as files of several releases may have been joined.
            found |= _is_feedback(line, path)
    if _is_torn(line) and (found or line.startswith(_OPENING)) and path.suffix.lower() in _SUFFIXES:
        try:
            with _locked(path) as file:  # If the service was only part way through that line, this waits for it.
                _mend(file, path)
        except OSError as error:
            raise ConceptXError(f"'{path}' ends in half a line, which cannot be removed: {error.strerror}.") from error
