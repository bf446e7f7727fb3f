"""Finished work, kept beside an output so that a killed run can go on from there."""

import json
import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import naming, remove_drafts
from conceptx_hub.package_digest import package_digest

logger = logging.getLogger(__name__)

_STAMP = {"format": "conceptx-resume", "format_version": 1}
_OPENING = json.dumps({"format": _STAMP["format"]}).removesuffix("}").encode()


def _whole(line: bytes) -> Any:
    """Return a line's JSON, or None if a kill cut it short."""
    with suppress(ValueError):
        return json.loads(line) if line.endswith(b"\n") else None


class Journal:
    """A line that says what the run depends on, then a JSON list of entries on each line."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def entries(self) -> Iterator[Any]:
        """Yield all that was kept, and then drop a last line that a kill cut short."""
        self._file.seek(0)
        end = len(self._file.readline())
        for line in self._file:
            if (entries := _whole(line)) is None:
                break
            end += len(line)
            yield from entries
        self._file.truncate(end)

    def add(self, entries: list[Any]) -> None:
        self._file.write(json.dumps(entries, separators=(",", ":")).encode() + b"\n")
        self._file.flush()

    def clear(self) -> None:
        self._file.truncate(0)


def _lock(file: BinaryIO, output: Path) -> None:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConceptXError(f"Another run is writing '{output}'. Wait for it, or name another file.") from None
        except OSError:
            pass  # Some network drives have no locks.


def _start(file: BinaryIO, path: Path, depends_on: Mapping[str, Any]) -> int:
    """Keep the file's entries if this code made them from the same things. Return the length of its first line."""
    wanted = json.loads(json.dumps(_STAMP | {"release": package_digest()} | dict(depends_on)))
    file.seek(0)
    line = file.readline()
    if not (line.startswith(_OPENING) or _OPENING.startswith(line)):
        raise ConceptXError(f"'{path}' is in the way: a run keeps its progress under that name. Move it.")
    if (found := _whole(line)) == wanted:
        return len(line)
    if found:
        same_release = found.keys() == wanted.keys() and found["release"] == wanted["release"]
        changed = [name for name in depends_on if same_release and found[name] != wanted[name]] or ["release"]
        logger.warning("Starting again, since the unfinished run had another %s.", " and ".join(changed))
    file.truncate(0)
    length = file.write(json.dumps(wanted).encode() + b"\n")
    file.flush()
    return length


@contextmanager
def journal_for(output: Path, depends_on: Mapping[str, Any]) -> Iterator[Journal]:
    """Yield the journal of `output`, which outlives the block only if that fails with work worth keeping."""
    if output.is_dir():
        raise ConceptXError(f"'{output}' is a folder; name a file.")
    path = output.with_name(f"{output.name}.resume")
    path.parent.mkdir(parents=True, exist_ok=True)
    keep = True
    try:
        with naming(path), path.open("a+b") as file:
            _lock(file, output)
            empty_length = _start(file, path, depends_on)
            remove_drafts(output)
            try:
                yield Journal(file)
            except BaseException:
                keep = os.fstat(file.fileno()).st_size > empty_length
                raise
            keep = False
    finally:
        if not keep:
            path.unlink(missing_ok=True)
