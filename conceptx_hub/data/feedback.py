"""A file of moderators' verdicts that grows a line at a time. Each line is an ordinary labelled row."""

import logging
import os
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from conceptx_hub.data.cells import valid_unicode
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import StoredFormat
from conceptx_hub.line_files import OWNER_ONLY, append, encoded, is_torn, lines_of, locked, mend, value_of
from conceptx_hub.text_files import bounded_lines, open_bytes

logger = logging.getLogger(__name__)

FORMAT = StoredFormat("conceptx-feedback", 1)
_SUFFIXES = (".jsonl", ".ndjson")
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


def _is_feedback(line: bytes, path: Path) -> bool:
    """Tell whether this is a whole line of feedback, and refuse one that this release cannot read."""
    row = value_of(line) if FORMAT.name.encode() in line else None
    if not isinstance(row, dict) or row.get("format") != FORMAT.name:
        return False
    FORMAT.check_version(row.get("format_version"), path)
    return True


def _mend(file: BinaryIO, path: Path) -> None:
    if mend(file, FORMAT.opening):
        logger.warning("Removed half a line, which a crash left at the end of '%s'. It was never acknowledged.", path)


def _encoded(verdicts: Sequence[Verdict]) -> bytes:
    stamp = FORMAT.stamp | {"time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())}
    return encoded(
        stamp
        | ({} if one.id is None else {"id": one.id})
        | {"source": one.source, "label": one.label, "text": valid_unicode(one.text)}
        for one in verdicts
    )


def _is_at(file: BinaryIO, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False


def append_verdicts(path: Path, verdicts: Sequence[Verdict], limit: int) -> None:
    """Put all the verdicts on the disk, or none of them. The file never grows past `limit` bytes."""
    with suppress(FileNotFoundError):
        if not stat.S_ISREG(path.stat().st_mode):  # One look, since it may be moved between two.
            raise ConceptXError(f"'{path}' is a folder or a device; name a file.")
    lines = _encoded(verdicts)
    while True:
        with locked(path) as file:  # Anew each time, so that one which was moved away is left alone and another begins.
            first = next(lines_of(file), b"")
            if first and not (_is_feedback(first, path) or is_torn(first, FORMAT.opening)):
                raise ConceptXError(f"'{path}' holds something other than feedback. Move it, or name a new file.")
            if os.fstat(file.fileno()).st_mode & 0o077:
                with suppress(PermissionError, FileNotFoundError):  # Another user's file is shared on purpose.
                    path.chmod(OWNER_ONLY)
            _mend(file, path)
            if not _is_at(file, path):
                continue
            if (size := file.seek(0, os.SEEK_END)) + len(lines) > limit and lines:
                raise NoRoomError(size, len(lines))
            append(file, lines, sync=True)
            if _is_at(file, path):  # Otherwise it may have been read before these lines were in it.
                return
            file.truncate(size)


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
    ours = found or line.startswith(FORMAT.opening)
    if ours and is_torn(line, FORMAT.opening) and path.suffix.lower() in _SUFFIXES:
        try:
            with locked(path) as file:  # If the service was only part way through that line, this waits for it.
                _mend(file, path)
        except OSError as error:
            raise ConceptXError(f"'{path}' ends in half a line, which cannot be removed: {error.strerror}.") from error
