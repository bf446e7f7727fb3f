"""A reply whose faults are known, whichever set it comes from."""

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
