"""A text as it reads, with the way back to what was typed."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

Stretch = tuple[int, int]


class Excerpt(NamedTuple):
    """Each character of `plain` has the start and the end of what it was written as in `given`."""

    given: str
    plain: str
    starts: Sequence[int]
    ends: Sequence[int]
    respelled: bool = False  # A second spelling, of a text that may well be meant as it is written.

    @classmethod
    def of(cls, text: str) -> "Excerpt":
        return cls(text, text, range(len(text)), range(1, len(text) + 1))

    def given_span(self, start: int, end: int) -> Stretch:
        """Return the span of `given` that reads as `plain[start:end]`."""
        return self.starts[start], self.ends[end - 1]

    def without(self, marks: Sequence[Stretch]) -> "Excerpt":
        """Return the text with some stretches of `plain` left out, unless nothing else is there."""
        kept = bytearray(b"x" * len(self.plain))
        for start, end in marks:
            kept[start:end] = bytes(end - start)
        if not marks or not (plain := "".join(compress(self.plain, kept))).strip():
            return self
        return self._replace(plain=plain, starts=[*compress(self.starts, kept)], ends=[*compress(self.ends, kept)])
