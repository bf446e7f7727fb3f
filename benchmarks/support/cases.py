"""A reply whose faults are known, whichever set it comes from."""

import zlib
from typing import Any, NamedTuple


class Mark(NamedTuple):
    """`finding` is what a stretch of the reply should get, or "doubted" for either kind of fault."""

    start: int
    end: int
    finding: str


class Case(NamedTuple):
    """What has no mark is supported. Cases with one `passage` stay in one split."""

    origin: str
    kind: str
    passage: str
    chat: list[dict[str, Any]]
    reply: str
    marks: list[Mark]

    @property
    def is_wrong(self) -> bool:
        return any(mark.finding != "not_a_claim" for mark in self.marks)


def asked_with(documents: list[dict[str, str]], question: str) -> list[dict[str, Any]]:
    """Return a chat of one turn. Each document has `text`, and may have a `title`."""
    parts = [{"type": "text", "origin": "document", **document} for document in documents]
    return [{"role": "user", "content": [*parts, {"type": "text", "text": question}]}]


def share_of(passage: str) -> float:
    """Return a number from 0 to 1 that places a passage in a split."""
    return zlib.crc32(passage.encode()) / 2**32
