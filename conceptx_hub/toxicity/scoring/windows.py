"""Choose the parts of a long text that are read apart. A part is a start and an end, counted in tokens."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from conceptx_hub.sentences import sentence_starts

# Calm text drowns one bad sentence long before a pair's window is full, so long texts are read in shorter parts.
LONG_TEXT_WINDOW = 96
_STRIDE = 64
_LONGEST_SENTENCE = 48
_SHORTEST_SENTENCE = 4  # Less is usually an abbreviation or a list's number.

Part = tuple[int, int]


def long_text_window(window: int) -> int:
    """Return how many of a long text's tokens are read at once, leaving room for the two special tokens."""
    return min(LONG_TEXT_WINDOW, window - 2)


def sliding_windows(start: int, end: int, size: int) -> list[Part]:
    """Cover a stretch of at least `size` tokens with overlapping windows."""
    starts = [*range(start, end - size, min(_STRIDE, size * 2 // 3)), end - size]
    return [(first, first + size) for first in starts]


def sentence_edges(text: str, offsets: np.ndarray) -> list[int]:
    """Return the token at which each sentence starts, and then the number of tokens."""
    edges, sentences = [0], pairwise([0, *sentence_starts(text), len(text)])
    # A line break's token opens the next sentence, as a space's does.
    ends = [start + len(text[start:end].rstrip()) for start, end in sentences]
    for edge in np.searchsorted(offsets[:, 0], ends).tolist():
        if edges[-1] + _SHORTEST_SENTENCE <= edge < len(offsets):
            edges.append(edge)
    return [*edges, len(offsets)]


def sentence_windows(edges: Sequence[int], size: int) -> list[Part]:
    """Fill windows with whole sentences. A short one that ends a window also starts the next, as context."""
    windows: list[Part] = []
    previous = 0
    for start, end in pairwise(edges):
        if end - start > size:
            windows += sliding_windows(start, end, size)
        elif windows and end - windows[-1][0] <= size:
            windows[-1] = windows[-1][0], end
        else:
            has_context = start - previous <= size // 4 and end - previous <= size
            windows.append((previous if has_context else start, end))
        previous = start
    return windows


def sentence_around(edges: Sequence[int], token: int, size: int) -> Part:
    """Return the sentence that holds a token or, if it runs on, the stretch of it around that token."""
    after, longest = bisect_right(edges, token), min(_LONGEST_SENTENCE, size)
    start = max(edges[after - 1], min(token - longest // 2, edges[after] - longest))
    return start, min(edges[after], start + longest)


def discount_share(part: Part, tokens: int) -> float:
    """Return how much of the discount a part takes. The highest of many scores is often high by chance.

    A sentence out of its context misleads most, and the whole text takes none.
    """
    length = part[1] - part[0]
    if length == tokens:
        return 0.0
    return 1.0 if length <= _LONGEST_SENTENCE else 0.5
