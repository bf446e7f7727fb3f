"""Which measured sources to name: those that add something, and those that say the same as one of them."""

from collections.abc import Sequence

import numpy as np

# A source adds something when it is worth this share of the best one, and half of that is its own.
TOP_SHARE = 0.25
# A repeat may fall this far short of what it repeats; further, if it has the same words of the statement.
SHORTFALL, SHORTFALL_IN_THE_SAME_WORDS = 0.15, 0.4
# What is stated twice is needed for less than this share of what it gives alone.
COVERED_SHARE = 0.5


def select_sources(
    alone: np.ndarray, needed: np.ndarray, words: Sequence[set[str]], floor: float
) -> tuple[set[int], set[int]]:
    """Return the top sources, and those of them that repeat each other.

    `alone` and `needed` are [sources, pieces], and `words` holds the statement's words that each source has. A
    sentence that is merely on the subject lifts some pieces too, but none that a better source does not.
    """
    values, lifts = (alone + needed).sum(axis=1) / 2, np.maximum(alone, 0)

    def repeats(source: int, first: int) -> bool:
        allowed = SHORTFALL_IN_THE_SAME_WORDS if words[first] and words[first] <= words[source] else SHORTFALL
        shortfall = np.maximum(lifts[first] - lifts[source], 0).sum()
        return shortfall <= allowed * lifts[first].sum() and needed[first].sum() < COVERED_SHARE * alone[first].sum()

    top: set[int] = set()
    repeated: set[int] = set()
    covered = np.zeros(alone.shape[1])
    for source in np.argsort(-values, kind="stable").tolist():
        if values[source] < max(TOP_SHARE * values.max(), 2 * floor if top else floor):
            break
        originals = {first for first in top if repeats(source, first)}
        own = max(needed[source].sum(), np.maximum(lifts[source] - covered, 0).sum())
        if originals:
            repeated |= {source, *originals}
        if originals or not top or own >= max(floor, values[source] / 2):
            top.add(source)
            covered = np.maximum(covered, lifts[source])
    return top, repeated
