"""Gather and check one labelled dataset to train on."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.label_values import ToxicValues
from conceptx_hub.data.labels import load_corpus, read_corpus
from conceptx_hub.data.sources import find_split, source_name
from conceptx_hub.errors import ConceptXError
from conceptx_hub.toxicity.scoring.texts import MAX_CHARACTERS, text_problem
from conceptx_hub.toxicity.training.material import VALIDATION_ROWS, Material
from conceptx_hub.toxicity.training.recipes import Recipe
from conceptx_hub.toxicity.training.rows import CorpusRows

logger = logging.getLogger(__name__)

_FLAGGING_CONCEPTS = ("threat", "identity_attack")
_FEWEST_ROWS = 10


@dataclass(frozen=True)
class TrainingData:
    train: Corpus
    validation: Corpus
    sources: list[str]

    def describe(self) -> dict[str, Any]:
        return {
            "sources": self.sources,
            "train_rows": len(self.train),
            "toxic_share": round(float(self.train.toxic.mean()), 3),
            "validation_rows": len(self.validation),
            "sha256": (self.train + self.validation).digest(),
        }

    def material(self, recipe: Recipe) -> Material:
        concepts = list(self.train.concepts)
        return Material(
            concepts,
            CorpusRows(self.train, concepts),
            self.validation.sample(VALIDATION_ROWS, recipe.seed),
            self.describe(),
            flagging_concepts=[name for name in concepts if name in _FLAGGING_CONCEPTS and recipe.rater_shares],
        )


def _scorable(corpus: Corpus) -> Corpus:
    """Leave out now what would be refused after all the training is done."""
    usable = np.array([not text_problem(text) for text in corpus.texts], dtype=bool)
    if not usable.all():
        logger.warning(
            "Left out %d validation rows whose text is not valid Unicode or is over %d characters.",
            *((~usable).sum(), MAX_CHARACTERS),
        )
    return corpus.select(usable)


def hold_out(corpus: Corpus, seed: int) -> tuple[Corpus, Corpus]:
    """Keep a tenth of each class for validation."""
    rng = np.random.default_rng(seed)
    held = np.zeros(len(corpus), dtype=bool)
    for rows in (np.flatnonzero(corpus.toxic), np.flatnonzero(~corpus.toxic)):
        held[rng.permutation(rows)[: min(2000, max(1, len(rows) // 10))]] = True
    return corpus.select(~held), corpus.select(held)


def _check(data: TrainingData, concepts: Sequence[str] | None) -> None:
    train = data.train
    if missing := [name for name in concepts or () if name not in train.concepts]:
        raise ConceptXError(f"The training data has no column '{missing[0]}'.")
    if len(train) < _FEWEST_ROWS or len(set(train.toxic)) < 2:
        raise ConceptXError(f"Training needs at least {_FEWEST_ROWS} rows, some toxic and some not.")
    if not train.concepts:
        raise ConceptXError(
            "The training data has no concept columns. Beside the text and its label, add a column of 0 and 1 "
            "(or fractions) for each concept, such as insult or threat."
        )
    for name, values in train.concepts.items():
        if not ((values > 0).any() and (values == 0).any()):
            raise ConceptXError(f"The concept '{name}' needs training rows with it and rows without it.")


def load_training_data(
    source: str | Path,
    recipe: Recipe,
    *,
    extra: Sequence[str | Path] = (),
    rows: int | None = None,
    column: str | None = None,
    label: str | None = None,
    toxic_values: ToxicValues = None,
    concepts: Sequence[str] | None = None,
) -> TrainingData:
    """Read the train and validation splits, holding rows out if there is no validation split."""
    train = load_corpus(source, "train", column=column, label=label, toxic_values=toxic_values, concepts=concepts)
    names = list(train.concepts)
    if table := find_split(source, "validation", column=column):
        validation = read_corpus(table, column=column, label=label, toxic_values=toxic_values, concepts=names)
    else:
        train, validation = hold_out(train, recipe.seed)
    if not recipe.soft_labels:
        train, validation = train.select(train.decided), validation.select(validation.decided)
    if recipe.balanced_rows:
        train = train.balanced(rows or recipe.balanced_rows[0], recipe.seed)
        validation = validation.balanced(recipe.balanced_rows[1], recipe.seed)
    elif rows:
        train, validation = train.sample(rows, recipe.seed), validation.sample(max(rows // 4, 20), recipe.seed)
    for more in extra:
        train += load_corpus(more, "train", column=column, label=label, toxic_values=toxic_values, concepts=names)
    validation = _scorable(validation)
    data = TrainingData(train, validation, [source_name(name) for name in (source, *extra)])
    _check(data, concepts)
    if not len(validation):
        raise ConceptXError("No validation rows are left. The validation split needs toxic and harmless rows.")
    return data
