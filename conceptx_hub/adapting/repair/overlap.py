"""Keep training sentences away from held-out rows."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer

from conceptx_hub.audit.lexicons import words_of

_NEAR = 0.6
_PAIRS_AT_ONCE = 5_000_000


def _pieces(text: str) -> list[str]:
    return words_of(text.replace("_", " ")) or [text]


class HeldOut:
    """A text is near a held-out one if they share 60% of the words that either has."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._vectorize = HashingVectorizer(analyzer=_pieces, binary=True, norm=None, alternate_sign=False).transform
        self._words = self._vectorize(texts)

    def is_near(self, texts: Sequence[str]) -> np.ndarray:
        near = np.zeros(len(texts), dtype=bool)
        step = max(1, _PAIRS_AT_ONCE // self._words.shape[0])
        for at in range(0, len(texts), step):
            words = self._vectorize(texts[at : at + step])
            shared = (words @ self._words.T).toarray()
            either = words.getnnz(axis=1)[:, None] + self._words.getnnz(axis=1) - shared
            near[at : at + step] = (shared >= _NEAR * either).any(1)
        return near
