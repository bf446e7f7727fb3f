"""Gather and check one labelled dataset to train on."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from conceptx_hub.checks import text_problem
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import ColumnChoice, load_corpus, read_corpus, usual_name
from conceptx_hub.data.sources import find_split, source_name
from conceptx_hub.errors import ConceptXError
from conceptx_hub.modelling.training.model_labels import PairLabeller, rows_to_label
from conceptx_hub.modelling.training.recipes import Recipe
from conceptx_hub.modelling.training.rows import VALIDATION_ROWS, CorpusRows, TrainingSet
from conceptx_hub.modelling.training.teacher import teacher_logits
from conceptx_hub.toxicity.gradients import sigmoid
from conceptx_hub.toxicity.manifest import STARTER, Manifest

logger = logging.getLogger(__name__)

_FLAGGING_CONCEPTS = ("threat", "identity_attack")
_FEWEST_ROWS = 10
_MODEL_LABELLED_VALIDATION_ROWS = 300


@dataclass(frozen=True)
class TrainingData:
    train: Corpus
    validation: Corpus
    sources: list[str]
    model_labelled: bool = False  # Some concept's labels are a model's.

    def describe(self) -> dict[str, Any]:
        return {
            "sources": self.sources,
            "train_rows": len(self.train),
            "toxic_share": round(float(self.train.toxic.mean()), 3),
            "validation_rows": len(self.validation),
            "sha256": (self.train + self.validation).digest(),
        } | ({"concept_labels": "model-labelled"} if self.model_labelled else {})

    def labelled_by(
        self, model: Path, concepts: Sequence[str], rows: np.ndarray, *, rater_shares: bool
    ) -> "TrainingData":
        """Let a pair label the concepts that have no column, in these training rows and some validation rows."""
        manifest, labeller = Manifest.load(model), PairLabeller(model)

        def labelled(corpus: Corpus, chosen: np.ndarray) -> Corpus:
            labels = np.full((len(corpus), len(manifest.concepts)), np.nan)
            if scorable := [row for row in chosen if not text_problem(corpus.texts[row])]:
                found = labeller.probabilities([corpus.texts[row] for row in scorable])[:, 1:]
                labels[scorable] = found.round(2) if rater_shares else found >= manifest.thresholds[1:]
            by_name = dict(zip(manifest.concepts, labels.T, strict=True)) | corpus.concepts
            return replace(corpus, concepts={name: by_name[name] for name in concepts})

        checked = np.random.default_rng(0).permutation(len(self.validation))[:_MODEL_LABELLED_VALIDATION_ROWS]
        train, validation = labelled(self.train, rows), labelled(self.validation, checked)
        return replace(self, train=train, validation=validation, model_labelled=True)

    def training_set(self, recipe: Recipe, first: Sequence[str] = ()) -> TrainingSet:
        """The concepts begin with `first`, whether or not the rows have labels for those."""
        concepts = list(dict.fromkeys([*first, *self.train.concepts]))
        flagging = _FLAGGING_CONCEPTS if recipe.rater_shares else ()
        return TrainingSet(
            concepts,
            CorpusRows(self.train, concepts),
            self.validation.sample(VALIDATION_ROWS, recipe.seed),
            self.describe(),
            flagging_concepts=[name for name in concepts if usual_name(name) in flagging],
            flagging_guessed=True,
        )


def hold_out(corpus: Corpus, seed: int) -> tuple[Corpus, Corpus]:
    """Keep a tenth of each class for validation."""
    rng = np.random.default_rng(seed)
    held = np.zeros(len(corpus), dtype=bool)
    for rows in (np.flatnonzero(corpus.toxic), np.flatnonzero(~corpus.toxic)):
        held[rng.permutation(rows)[: min(2000, max(1, len(rows) // 10))]] = True
    return corpus.select(~held), corpus.select(held)


def _check(train: Corpus) -> None:
    if len(train) < _FEWEST_ROWS or len(set(train.toxic)) < 2:
        raise ConceptXError(f"Training needs at least {_FEWEST_ROWS} rows, some toxic and some not.")
    for name, values in train.concepts.items():
        if not ((values > 0).any() and (values == 0).any()):
            raise ConceptXError(f"The concept '{name}' needs training rows with it and rows without it.")


def read_training_data(
    source: str | Path,
    recipe: Recipe,
    *,
    extra: Sequence[str | Path] = (),
    rows: int | None = None,
    concepts: Sequence[str] | None = None,
    **choice: Unpack[ColumnChoice],
) -> TrainingData:
    """Read the train and validation splits, holding rows out if there is no validation split."""
    train = load_corpus(source, "train", concepts=concepts, **choice)
    names = list(train.concepts)
    if table := find_split(source, "validation", column=choice.get("column")):
        validation = read_corpus(table, concepts=names, **choice)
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
        train += load_corpus(more, "train", concepts=names, **choice)
    validation = validation.scorable()  # Now, and not after all the training is done.
    data = TrainingData(train, validation, [source_name(name) for name in (source, *extra)])
    _check(train)
    if not len(validation):
        raise ConceptXError("No validation rows are left. The validation split needs toxic and harmless rows.")
    return data


def _require_columns(data: TrainingData, concepts: Sequence[str] | None, known: Sequence[str] = ()) -> None:
    if missing := [name for name in concepts or () if name not in (*data.train.concepts, *known)]:
        raise ConceptXError(f"The training data has no column '{missing[0]}'.")


def with_concepts(data: TrainingData, recipe: Recipe, concepts: Sequence[str] | None = None) -> TrainingData:
    """Check that the data has these concepts. If it has none at all, the starter labels its own."""
    known = [] if data.train.concepts else Manifest.load(STARTER).concepts
    _require_columns(data, concepts, known)
    if not known:
        return data

    rows = rows_to_label(data.train.texts)
    logger.warning(
        "The data has no concept columns, so the starter labels %d rows: they are model-labelled.", len(rows)
    )
    return data.labelled_by(STARTER, concepts or known, rows, rater_shares=recipe.rater_shares)


def _named_as_in(corpus: Corpus, known: Sequence[str]) -> Corpus:
    """Give a corpus's concepts the names that a pair has for them."""
    theirs = {usual_name(name): name for name in known if name not in corpus.concepts}
    names = (name if name in known else theirs.get(name, name) for name in corpus.concepts)
    return replace(corpus, concepts=dict(zip(names, corpus.concepts.values(), strict=True)))


def training_set_from(
    pair: Path, data: TrainingData, recipe: Recipe, concepts: Sequence[str] | None = None, *, taught: bool = False
) -> TrainingSet:
    """Return the rows on which to train a pair further. It keeps its concepts, and gains the data's others.

    Unless they will be `taught` by others, the pair is their teacher: on a small file's labels alone, it would forget
    the kinds that are rare there.
    """
    known = Manifest.load(pair).concepts
    _require_columns(data, concepts, known)
    data = replace(data, train=_named_as_in(data.train, known), validation=_named_as_in(data.validation, known))
    if not recipe.rater_shares:  # A pair's scores cannot stand in for whether any one rater chose a concept.
        _require_columns(data, known)
    if taught or not recipe.rater_shares:
        return data.training_set(recipe, known)
    if missing := [name for name in known if name not in data.train.concepts]:
        logger.warning("With no column in the data, these are model-labelled by the pair: %s.", ", ".join(missing))
    training_set = replace(data, model_labelled=bool(missing)).training_set(recipe, known)
    train, rows = training_set.train, np.arange(len(data.train))
    logits = teacher_logits(pair, lambda at: train.take(at)[0], rows)
    train.teach(rows, sigmoid(logits).astype(np.float32), recipe.teachers_share)
    return training_set
