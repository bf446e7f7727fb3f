"""Where the characters of a text went when it was edited."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate

# JSON's escapes match what they stand for, which keeps the matching stretches long and so unambiguous.
_ESCAPES = {r"\n": "\n", r"\r": "\r", r"\t": "\t", r"\"": '"', r"\\": "\\"}
_PIECE = re.compile(r'\\[nrt"\\]|\w+|\W')


def moved(places: Sequence[int], before: str, after: str) -> list[int]:
    """Return the places in `after` that match these in `before`. A deleted stretch shrinks to a point."""
    if before == after:
        return list(places)
    pieces = [_PIECE.findall(text) for text in (before, after)]
    old, new = ([0, *accumulate(map(len, one))] for one in pieces)
    first, second = ([_ESCAPES.get(piece, piece) for piece in one] for one in pieces)
    stretches = []
    for edit, i, j, k, m in SequenceMatcher(None, first, second).get_opcodes():
        if edit == "equal":
            stretches += [(old[i + at], old[i + at + 1], new[k + at], new[k + at + 1]) for at in range(j - i)]
        elif i < j:
            stretches.append((old[i], old[j], new[k], new[m]))

    def move(place: int) -> int:
        index = bisect_right(stretches, place, key=lambda stretch: stretch[0]) - 1
        start, end, new_start, new_end = stretches[max(index, 0)]
        return new_start + (place - start) * (new_end - new_start) // (end - start)

    return list(map(move, places))
