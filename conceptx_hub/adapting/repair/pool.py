"""Labelled sentences from which augmentation can draw, each with its source."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.label_values import ToxicValues
from conceptx_hub.data.labels import LABEL_COLUMNS, read_corpus
from conceptx_hub.data.sources import open_source, source_name
from conceptx_hub.modelling.evaluation.quality import read_spans

LONGEST = 240  # Characters. In a short text, the label is about the words at issue.
_MOST_ROWS = 50_000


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


def mine(corpus: Corpus, name: str) -> list[Sentence]:
    """Return the short rows on which raters clearly agreed."""
    clear = corpus.select((corpus.toxicity >= 0.6) | (corpus.toxicity <= 0.2))
    short = clear.select([len(text) <= LONGEST for text in clear.texts]).sample(_MOST_ROWS, seed=0)
    rows = zip(short.texts, short.toxicity.tolist(), strict=True)
    return [Sentence(text, fraction > 0.5, f"mined:{name}", fraction) for text, fraction in rows]


def load_pools(
    sources: Sequence[str | Path], column: str | None = None, label: str | None = None, toxic_values: ToxicValues = None
) -> list[Sentence]:
    """Read labelled pools. In a file with `spans` and no label, the rows with a marked span are toxic."""
    sentences = []
    for source in sources:
        table, name = open_source(source, "train", column=column), source_name(source)
        if table.find(["spans"]) and not table.find([label] if label else LABEL_COLUMNS):
            texts = [text for text in read_spans(table, column)[0] if len(text) <= LONGEST]
            sentences += [Sentence(text, True, f"mined:{name}") for text in texts[:_MOST_ROWS]]
        else:
            sentences += mine(read_corpus(table, column=column, label=label, toxic_values=toxic_values), name)
    return sentences
