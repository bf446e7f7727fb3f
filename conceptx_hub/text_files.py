"""Open a user's file as bytes or as text, whether or not it is gzipped."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

from conceptx_hub.errors import ConceptXError

_ENCODINGS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "windows-1252"}  # In order of preference.
# At the library's default of 0.2, a short UTF-8 file that is full of symbols passes only as Windows-1252.
_MOST_CHAOS = 0.7


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """Yield a binary file of the unpacked bytes. The name is no guide: browsers unpack a download and keep it."""
    with path.open("rb") as file:
        try:
            yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise ConceptXError(f"'{path.name}' is a damaged or incomplete gzip file: {error}.") from error


@dataclass(frozen=True)
class TextFile:
    """A text file that can be streamed many times."""

    path: Path

    def _sample(self) -> bytes:
        """Return the first block that is not plain ASCII, cut between characters, so that no file is held whole."""
        with open_bytes(self.path) as file:
            while (block := file.read(2**16)) and block.isascii():
                pass
            sample = bytearray(block)
            while not sample[-2:].isascii() and (more := file.read(2)):
                sample += more
            return bytes(sample)

    @cached_property
    def encoding(self) -> str:
        from charset_normalizer import from_bytes

        found = from_bytes(
            self._sample(), cp_isolation=list(_ENCODINGS), threshold=_MOST_CHAOS, preemptive_behaviour=False
        )
        if not found:
            raise self._not_text()
        return _ENCODINGS[min((match.encoding for match in found), key=list(_ENCODINGS).index)]

    @property
    def notes(self) -> list[str]:
        if self.encoding != "windows-1252":
            return []
        return ["It is not UTF-8, so it was read as Windows-1252; if letters look wrong, save it as UTF-8."]

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """Yield the text, with its line ends as they are."""
        with open_bytes(self.path) as file, io.TextIOWrapper(file, self.encoding, newline="") as text:
            try:
                if text.read(32).count("\0") > 2:
                    raise self._not_text()
                text.seek(0)
                yield text
            except UnicodeError as error:
                raise self._not_text() from error

    def _not_text(self) -> ConceptXError:
        return ConceptXError(
            f"'{self.path.name}' is not text in UTF-8, UTF-16 or Windows-1252, or it mixes them. Check that its "
            "name ends as its format requires, or save it as UTF-8 (in Excel: CSV UTF-8)."
        )
