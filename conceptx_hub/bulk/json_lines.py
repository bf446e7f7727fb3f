"""Cut a file of JSON lines into parts, and read one. A line that cannot be read is a row with a problem."""

import codecs
import io
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa

from conceptx_hub.bulk.parts import Part, Survey, stamp_of
from conceptx_hub.bulk.records import kinds_in
from conceptx_hub.data.cells import Row, valid_unicode
from conceptx_hub.errors import ConceptXError

COMPRESSED = (".gz", ".zst", ".bz2")
_LONGEST_LINE = 64 << 20
_SKIP_BYTES = 1 << 20


def _lines(path: Path, start: int = 0, line: int = 1) -> Iterator[tuple[int, int, bytes]]:
    """Yield each line that is not blank, from byte `start` on, after its offset and its number."""
    with io.BufferedReader(pa.input_stream(path)) as file:
        if file.seekable():
            file.seek(start)
        else:
            for skipped in range(0, start, _SKIP_BYTES):
                file.read(min(_SKIP_BYTES, start - skipped))
        for number, content in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), line):
            if len(content) == _LONGEST_LINE:
                raise ConceptXError(f"line {number} is over the limit of {_LONGEST_LINE >> 20} MB.")
            if stripped := content.removeprefix(codecs.BOM_UTF8).strip():
                yield start, number, stripped
            start += len(content)


def _parse(line: bytes) -> tuple[Row, str | None]:
    """Return as much of a record as can be read, and what is wrong with the line."""
    try:
        text, problem = line.decode(), None
    except UnicodeDecodeError:
        text, problem = line.decode(errors="replace"), "is not UTF-8"
    try:
        record = json.loads(text, strict=False)
        if isinstance(record, dict):
            return {valid_unicode(name): value for name, value in record.items()}, problem
    except (ValueError, RecursionError):
        pass
    return {}, "is not a JSON object"


def survey(path: Path, part_bytes: int) -> Survey:
    if path.suffix in COMPRESSED:  # Each part must unpack all that comes before it, so there are only a few dozen.
        part_bytes = max(part_bytes, path.stat().st_size // 8)
    cuts: list[list[int]] = []

    def records() -> Iterator[Row]:
        unreadable = 0
        for offset, number, line in _lines(path):
            if not cuts or offset - cuts[-1][0] >= part_bytes:
                cuts.append([offset, 0, number])
            cuts[-1][1] += 1
            record, _ = _parse(line)
            unreadable += not record
            yield record
        if 2 * unreadable > sum(rows for _, rows, _ in cuts):
            raise ConceptXError("most of its lines are not JSON objects in UTF-8, one on each line.")

    return Survey(stamp_of(path), kinds_in(records()), cuts)


def read(path: Path, part: Part) -> Iterator[tuple[Row, str | None]]:
    for _, number, line in islice(_lines(path, part.start, part.line), part.rows):
        record, problem = _parse(line)
        yield record, problem and f"line {number} of {part.file} {problem}"
