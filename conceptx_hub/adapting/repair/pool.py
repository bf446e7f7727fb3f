"""Labelled sentences from which a repair can draw, and the guard that keeps them from held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Unpack

import numpy as np
import pyarrow as pa
from sklearn.feature_extraction.text import HashingVectorizer

from conceptx_hub.audit.lexicons import words_of
from conceptx_hub.checks import text_problem
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import ColumnChoice, load_corpus
from conceptx_hub.data.sources import source_name

LONGEST = 240  # Characters. In a short text, the label is about the words at issue.
_MOST_ROWS = 50_000
_NEAR = 0.6
_PAIRS_AT_ONCE = 5_000_000


@dataclass(frozen=True)
class Sentence:
    text: str
    toxic: bool
    source: str
    fraction: float | None = None  # The share of raters who found it toxic, where that is known.
    kind: str = ""

    @property
    def is_mined(self) -> bool:
        return self.source.startswith("mined:")


def as_table(sentences: Sequence[Sentence]) -> pa.Table:
    schema = pa.schema({"text": "string", "label": "int64", "kind": "string", "source": "string"})
    rows = [{"text": one.text, "label": int(one.toxic), "kind": one.kind, "source": one.source} for one in sentences]
    return pa.Table.from_pylist(rows, schema)


def mine(corpus: Corpus, name: str) -> list[Sentence]:
    """Return the short rows on which raters clearly agreed."""
    clear = corpus.select((corpus.toxicity >= 0.6) | (corpus.toxicity <= 0.2))
    short = clear.select([not text_problem(text, LONGEST) for text in clear.texts]).sample(_MOST_ROWS, seed=0)
    rows = zip(short.texts, short.toxicity.tolist(), strict=True)
    return [Sentence(text, fraction > 0.5, f"mined:{name}", fraction) for text, fraction in rows]


def load_pools(sources: Sequence[str | Path], **choice: Unpack[ColumnChoice]) -> list[Sentence]:
    return [one for source in sources for one in mine(load_corpus(source, "train", **choice), source_name(source))]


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

    def unlike(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        return list(compress(sentences, ~self.is_near([one.text for one in sentences])))
