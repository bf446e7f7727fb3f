"""Choosing sources: the few that are worth measuring, and then those of them to name."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

# Scripts without spaces are compared character by character.
_TERM = re.compile(r"[\u2e80-\ud7ff]|[^\W_\u2e80-\ud7ff]+")
# A source adds something when it is worth this share of the best one, and half of that is its own.
TOP_SHARE = 0.25
# A repeat may fall this far short of what it repeats; further, if it has the same words of the statement.
SHORTFALL, SHORTFALL_IN_THE_SAME_WORDS = 0.15, 0.4
# What is stated twice is needed for less than this share of what it gives alone.
COVERED_SHARE = 0.5


def terms(text: str) -> set[str]:
    return set(_TERM.findall(text.casefold()))


class SharedWords:
    """Scores sources by the words that they share with a text, where a rarer word counts for more."""

    def __init__(self, sources: Sequence[str]) -> None:
        self._terms = [terms(source) for source in sources]
        counts = Counter(term for own in self._terms for term in own)
        self._weights = {term: math.log((len(sources) + 1) / count) for term, count in counts.items()}

    def __call__(self, text: str) -> np.ndarray:
        wanted = terms(text)
        return np.array([math.fsum(self._weights[term] for term in own & wanted) for own in self._terms])


def best_of_each(scorings: Sequence[np.ndarray], count: int) -> list[int]:
    """Let several scorings take turns to name their best source, until there are `count`. Return them in order."""
    rankings = [[int(at) for at in np.argsort(-scores, kind="stable") if scores[at] > 0] for scores in scorings]
    named = (at for picks in zip_longest(*rankings) for at in picks if at is not None)
    return sorted(list(dict.fromkeys([*named, *range(len(scorings[0]))]))[:count])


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
