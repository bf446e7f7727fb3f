"""Open a user's file as bytes or as text, whether or not it is gzipped."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any, AnyStr, TextIO

import chardet

from conceptx_hub.errors import ConceptXError

LONGEST_LINE = 32_000_000  # Characters, also of a cell or a JSON text. A log's line may hold a picture.
_MOST_PACKING = 30  # Real comments shrink far less than this.

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_READ_UNASKED = ("cp1252", "cp1251", "cp1253", "cp1256", "cp932", "cp949", "gb18030")
# These are too easily taken for those, and for each other, so a file that looks like one is a question.
_ASKED_ABOUT = ("cp1250", "cp1254", "cp1255", "cp874", "cp850", "mac-roman", "mac-cyrillic", "koi8-r", "big5", "euc-jp")
_SAMPLE_BYTES = 2**17

_named_encoding: ContextVar[str | None] = ContextVar("named_encoding", default=None)


def named_encoding() -> str | None:
    """Return the running command's `--encoding`: empty if it was not given, and None if there is no such option."""
    return _named_encoding.get()


@contextmanager
def naming_encoding(name: str | None) -> Iterator[None]:
    """Within the block, files that are not in Unicode are read as `name`."""
    token = _named_encoding.set(name)
    try:
        yield
    finally:
        _named_encoding.reset(token)


def too_long(path: Path, what: str) -> ConceptXError:
    return ConceptXError(f"'{path.name}', {what} is over the limit of {LONGEST_LINE:,} characters.")


def check_held_size(path: Path, size: int) -> None:
    """Refuse a part of a file that must be held whole, if a small file has unpacked to a huge one."""
    if size > LONGEST_LINE and size > _MOST_PACKING * path.stat().st_size:
        raise ConceptXError(
            f"'{path.name}' unpacks to over {_MOST_PACKING} times its size, and over the limit of "
            f"{LONGEST_LINE // 10**6} MB in one piece. If it is sound, unpack it or save it as CSV."
        )


def bounded_lines(file: IO[AnyStr], path: Path) -> Iterator[AnyStr]:
    """Yield an open file's lines, and refuse one that is too long before the rest of it is read."""
    number = 0
    while line := file.readline(LONGEST_LINE + 1):
        number += 1
        if len(line) > LONGEST_LINE:
            raise too_long(path, f"line {number}")
        yield line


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
    named: str | None = field(default_factory=named_encoding)

    def _sample(self) -> bytes:
        """Return the first line, and the next that are more than ASCII or are in UTF-16. Of plain ASCII, nothing."""
        with open_bytes(self.path) as file:
            lines = iter(partial(file.readline, _SAMPLE_BYTES), b"")
            sample = bytearray(next(lines, b""))
            for line in lines:
                if not line.isascii() or 0 in line[:1] + line[-2:]:
                    sample += line
                    if len(sample) >= _SAMPLE_BYTES:
                        break
        return b"" if sample.isascii() and 0 not in sample else bytes(sample[:_SAMPLE_BYTES])

    @cached_property
    def encoding(self) -> str:
        sample, choices = self._sample(), _UNICODE + _READ_UNASKED + _ASKED_ABOUT
        found = chardet.detect(sample, include_encodings=choices, compat_names=False)["encoding"]
        if found in _UNICODE:
            return found
        if self.named:
            return self.named
        as_utf8 = sample.decode(errors="replace")
        if not found or 2 * as_utf8.count("\ufffd") <= sum(not letter.isascii() for letter in as_utf8):
            return "utf-8"  # Mostly that, or no code page at all: reading refuses the first byte that is not.
        if sample.decode(found, "replace") == sample.decode("cp1252", "replace"):  # Many share its quote marks.
            return "cp1252"
        if found not in _READ_UNASKED:
            raise self._refusal(f"is not in UTF-8, and its encoding can only be guessed: it may be {found}", found)
        return found

    @property
    def notes(self) -> list[str]:
        note = f"It is not UTF-8, so it was read as {self.encoding}. If letters look wrong, {self._remedy()}"
        return [] if self.named or self.encoding in _UNICODE else [note]

    def _remedy(self, likely: str = "NAME") -> str:
        option = "" if self.named is None else f", or give --encoding {likely}"
        return f"save it as UTF-8 (in Excel: Save As, CSV UTF-8){option}."

    def _refusal(self, cause: str, likely: str = "NAME") -> ConceptXError:
        return ConceptXError(f"'{self.path.name}' {cause}. To have it read, {self._remedy(likely)}")

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """Yield the text, with its line ends as they are."""
        with open_bytes(self.path) as file, io.TextIOWrapper(file, self.encoding, newline="") as text:
            try:
                yield text
            except UnicodeError as error:
                cause = f"is not text in {self.encoding.upper()}: it has another encoding, or mixes them"
                raise self._refusal(cause) from error

    def lines(self) -> Iterator[str]:
        with self.open() as text:
            yield from bounded_lines(text, self.path)
