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

import chardet

from conceptx_hub.errors import ConceptXError

# With every code page to choose from, the library takes a lone "£" or "è" for another alphabet's letter.
_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1251 cp1253 cp1256 cp932 cp949 gb18030"
_BLOCK = 2**16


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

    @cached_property
    def encoding(self) -> str:
        """Told from the first block that is more than ASCII, or is ASCII in UTF-16, so that no file is held whole."""
        with open_bytes(self.path) as file:
            blocks = iter(lambda: file.read(_BLOCK) + file.readline(_BLOCK), b"")
            sample = next((block for block in blocks if not block.isascii() or 0 in block[:4]), b"")
        return chardet.detect(sample, include_encodings=_ENCODINGS.split())["encoding"] or "utf-8"

    @property
    def notes(self) -> list[str]:
        note = f"It is not UTF-8, so it was read as {self.encoding}; if letters look wrong, save it as UTF-8."
        return [] if self.encoding.lower().startswith("utf") else [note]

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """Yield the text, with its line ends as they are."""
        with open_bytes(self.path) as file, io.TextIOWrapper(file, self.encoding, newline="") as text:
            try:
                yield text
            except UnicodeError as error:
                raise ConceptXError(
                    f"'{self.path.name}' is not text in UTF-8 or another usual encoding, or it mixes them. Check that "
                    "its name ends as its format requires, or save it as UTF-8 (in Excel: CSV UTF-8)."
                ) from error
