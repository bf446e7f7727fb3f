"""Choosing the few sources that are worth measuring."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

# Scripts without spaces are compared character by character.
_TERM = re.compile(r"[\u2e80-\ud7ff]|[^\W_\u2e80-\ud7ff]+")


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
