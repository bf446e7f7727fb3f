"""Finished work, kept beside an output so that a killed run can go on from there."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import StoredFormat, naming, remove_drafts
from conceptx_hub.line_files import append, encoded, lines_of, locked, mend, value_of
from conceptx_hub.package_digest import package_digest

logger = logging.getLogger(__name__)

FORMAT = StoredFormat("conceptx-resume", 1)


class Journal:
    """A line that says what the run depends on, then a JSON list of entries on each line."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def entries(self) -> Iterator[Any]:
        """Yield all that was kept, and drop the rest from the first line that a crash has damaged."""
        lines = lines_of(self._file)
        end = len(next(lines))
        for line in lines:
            if (entries := value_of(line)) is None:
                break
            end += len(line)
            yield from entries
        self._file.truncate(end)

    def add(self, entries: list[Any]) -> None:
        append(self._file, encoded([entries]))

    def clear(self) -> None:
        self._file.truncate(0)


def _start(file: BinaryIO, path: Path, depends_on: Mapping[str, Any]) -> int:
    """Keep the file's entries if this code made them from the same things. Return the length of its first line."""
    header = encoded([FORMAT.stamp | {"release": package_digest()} | dict(depends_on)])
    line = next(lines_of(file), b"")
    if not (line.startswith(FORMAT.opening) or FORMAT.opening.startswith(line)):
        raise ConceptXError(f"'{path}' is in the way: a run keeps its progress under that name. Move it.")
    if (found := value_of(line)) == (wanted := value_of(header)):
        mend(file)
        return len(header)
    if found:
        same_release = found.keys() == wanted.keys() and found["release"] == wanted["release"]
        changed = [name for name in depends_on if same_release and found[name] != wanted[name]] or ["release"]
        logger.warning("Starting again, since the unfinished run had another %s.", " and ".join(changed))
    file.truncate(0)
    append(file, header)
    return len(header)


@contextmanager
def journal_for(output: Path, depends_on: Mapping[str, Any]) -> Iterator[Journal]:
    """Yield the journal of `output`, which outlives the block only if that fails with work worth keeping."""
    if output.is_dir():
        raise ConceptXError(f"'{output}' is a folder; name a file.")
    path = output.with_name(f"{output.name}.resume")
    with naming(path), ExitStack() as stack:
        try:
            file = stack.enter_context(locked(path, wait=False))
        except BlockingIOError:
            raise ConceptXError(f"Another run is writing '{output}'. Wait for it, or name another file.") from None
        empty_length = _start(file, path, depends_on)
        remove_drafts(output)
        try:
            yield Journal(file)
            file.truncate(0)
        finally:
            if file.seek(0, os.SEEK_END) <= empty_length:
                file.close()  # Windows deletes no open file.
                path.unlink(missing_ok=True)
