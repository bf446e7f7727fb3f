"""Cut a file of JSON lines into parts, and read one. A line that cannot be read is a row with a problem."""

import codecs
import io
import json
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from conceptx_hub.bulk.parts import Batch, Part, Survey, stamp_of
from conceptx_hub.bulk.records import as_arrow, note_kinds
from conceptx_hub.data.cells import valid_unicode
from conceptx_hub.errors import ConceptXError
from conceptx_hub.toxicity.scoring.batches import chunks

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


def _parse(line: bytes) -> tuple[dict[str, Any], str | None]:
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
    """Read the whole file, since any line may bring a new column."""
    stamp, unreadable = stamp_of(path), 0
    if path.suffix in COMPRESSED:  # Each part must unpack all that comes before it, so there are only a few dozen.
        part_bytes = max(part_bytes, path.stat().st_size // 8)
    kinds: dict[str, set[str]] = {}
    cuts: list[list[int]] = []
    for offset, number, line in _lines(path):
        if not cuts or offset - cuts[-1][0] >= part_bytes:
            cuts.append([offset, 0, number])
        cuts[-1][1] += 1
        record, _ = _parse(line)
        unreadable += not record
        note_kinds(kinds, record)
    if 2 * unreadable > sum(rows for _, rows, _ in cuts):
        raise ConceptXError("most of its lines are not JSON objects in UTF-8, one on each line.")
    return Survey(stamp, {name: sorted(found) for name, found in kinds.items()}, cuts)


def read(path: Path, part: Part, column: str, types: Mapping[str, str]) -> Iterator[Batch]:
    for lines in chunks(islice(_lines(path, part.start, part.line), part.rows), lambda line: len(line[2])):
        records, problems = zip(*(_parse(content) for _, _, content in lines), strict=True)
        yield Batch(
            as_arrow(records, types),
            [None if problem else record.get(column) for record, problem in zip(records, problems, strict=True)],
            {at: f"line {lines[at][1]} of {part.file} {problem}" for at, problem in enumerate(problems) if problem},
        )
