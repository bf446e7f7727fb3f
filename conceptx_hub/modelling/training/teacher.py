"""Distillation: a larger pair's scores fill in the labels that rows lack, and soften those that they have."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from conceptx_hub.checks import MAX_CHARACTERS
from conceptx_hub.data.sources import source_name
from conceptx_hub.errors import ConceptXError
from conceptx_hub.modelling.training.model_labels import PairLabeller
from conceptx_hub.modelling.training.recipes import Recipe
from conceptx_hub.modelling.training.rows import Rows, TrainingSet, epoch_order
from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.manifest import Manifest

_TEACHERS_SHARE = 0.3  # Of a label that the row has too. More would pass on what the teacher gets wrong.
_ROWS_BETWEEN_SAVES = 2048


class TaughtRows:
    """Rows of which some, `taught` in rising order, also have a teacher's `scores`."""

    def __init__(self, rows: Rows, taught: np.ndarray, scores: np.ndarray) -> None:
        self._rows, self._taught, self._scores = rows, taught, scores
        self.weights = rows.weights

    def take(self, rows: Sequence[int]) -> tuple[list[str], np.ndarray]:
        texts, labels = self._rows.take(rows)
        at = np.minimum(np.searchsorted(self._taught, rows), len(self._taught) - 1)
        scores = self._scores[at]
        blended = np.where(np.isnan(labels), scores, labels + _TEACHERS_SHARE * (scores - labels))
        return texts, np.where((self._taught[at] == rows)[:, None], blended, labels)

    def digest(self) -> str:
        return self._rows.digest() + hashlib.sha256(self._scores.tobytes()).hexdigest()


def _first_read(training_set: TrainingSet, recipe: Recipe, count: int) -> np.ndarray:
    """Return the first `count` distinct rows that training will read, and that a teacher can."""
    weights = training_set.train.weights
    order = np.concatenate([epoch_order(weights, recipe.seed, epoch) for epoch in range(recipe.epochs)])
    order = order[: recipe.most_steps and recipe.most_steps * recipe.batch_size]
    for rows in training_set.untaught:
        order = order[(order < rows.start) | (order >= rows.stop)]
    return np.sort(order[np.sort(np.unique(order, return_index=True)[1])[:count]])


def with_teacher(training_set: TrainingSet, teacher: str, count: int, recipe: Recipe) -> TrainingSet:
    """Have the teacher score the rows that a run reads, up to `count`. A rerun finds the scores cached."""
    folder = locate(teacher)
    manifest = Manifest.load(folder)
    if missing := [name for name in training_set.concepts if name not in manifest.concepts]:
        raise ConceptXError(f"The teacher '{teacher}' does not know the concept '{missing[0]}'.")
    if not manifest.rater_shares:
        raise ConceptXError(
            f"The teacher '{teacher}' gives the chance that any rater names a concept, not their share."
        )
    outputs = [0, *(1 + manifest.concepts.index(name) for name in training_set.concepts)]
    taught = _first_read(training_set, recipe, count)
    if not len(taught):
        raise ConceptXError("Every dataset has `taught = false`, so drop --teacher.")
    parts = np.split(taught, range(_ROWS_BETWEEN_SAVES, len(taught), _ROWS_BETWEEN_SAVES))
    texts = (training_set.train.take(rows.tolist())[0] for rows in progress_bar(parts, label="Asking the teacher"))
    labeller = PairLabeller(folder)
    found = [labeller.probabilities([text[:MAX_CHARACTERS] for text in part], progress=False) for part in texts]
    scores = np.vstack(found)[:, outputs].astype(np.float32)
    described = {"teacher": {"name": source_name(teacher), "base": manifest.training.get("base"), "rows": len(taught)}}
    rows = TaughtRows(training_set.train, taught, scores)
    return replace(training_set, train=rows, description=training_set.description | described)
