"""The rows that the paper's models learn from and are judged on, as far as the data at hand allows."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import PAPER_CONCEPTS, load_corpus
from conceptx_hub.data.writers import write_table

PAPER_ROWS = {"train": 36_000, "validation": 4_000, "test": 10_000}

Parts = Callable[[Path, str], list[Corpus]]


def civil_comments(data: Path, split: str) -> list[Corpus]:
    """Return each part of a split that is at hand. The first has every concept's labels."""
    more = [data / "civil_comments_clear"]
    more += [data / "civil_comments" / "extra_toxicity_only.parquet"] if split == "train" else []
    sources = [data / "civil_comments", *filter(Path.exists, more)]
    return [load_corpus(source, split, concepts=PAPER_CONCEPTS) for source in sources]


def hatexplain(data: Path, split: str, training_rows: int = PAPER_ROWS["train"]) -> list[Corpus]:
    corpus = load_corpus(data / "hatexplain", split, concepts=("race", "religion", "gender"), label="hate")
    return [corpus.balanced((PAPER_ROWS | {"train": training_rows, "validation": 400})[split], seed=0)]


def _shuffled(parts: list[Corpus]) -> Corpus:
    shuffled = [part.select(np.random.default_rng(0).permutation(len(part))) for part in parts]
    return sum(shuffled[1:], shuffled[0])


def balanced(parts: list[Corpus], rows: int) -> Corpus:
    """Return as many toxic rows as rows that no rater found toxic, preferring those of the earlier parts."""
    whole = _shuffled(parts)
    toxic, harmless = np.flatnonzero(whole.toxic), np.flatnonzero(whole.toxicity == 0)
    half = min(rows // 2, len(toxic), len(harmless))
    return whole.select(np.r_[toxic[:half], harmless[:half]])


def borderline(parts: list[Corpus], rows: int) -> Corpus:
    """Return rows that some raters, but under half, found toxic. The paper's stated rule calls them harmless."""
    whole = _shuffled(parts)
    return whole.select(np.flatnonzero(whole.decided & ~whole.clear_cut)[:rows])


def save(corpus: Corpus, path: Path) -> Path:
    labels = {"toxicity": corpus.toxicity, **corpus.concepts}
    rows = (
        {"text": text, **{name: None if np.isnan(values[row]) else values[row] for name, values in labels.items()}}
        for row, text in enumerate(corpus.texts)
    )
    write_table(path, {"text": None, **dict.fromkeys(labels, "float64")}, rows)
    return path


def write_splits(data: Path, folder: Path, parts: Parts = civil_comments) -> Path:
    for split, rows in PAPER_ROWS.items():
        if not (path := folder / f"{split}.parquet").exists():
            save(balanced(parts(data, split), rows), path)
    return folder
