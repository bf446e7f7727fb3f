"""Distillation: larger pairs' scores fill in the labels that rows lack, and soften those that they have."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from conceptx_hub.data.labels import usual_name
from conceptx_hub.data.sources import source_name
from conceptx_hub.errors import ConceptXError
from conceptx_hub.licences import licence_of
from conceptx_hub.modelling.training.recipes import Recipe
from conceptx_hub.modelling.training.rows import Rows, TrainingSet, epoch_order, within
from conceptx_hub.modelling.training.teacher_scores import teacher_logits
from conceptx_hub.toxicity.gradients import sigmoid
from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.scoring.preparation import english_only


class TaughtRows:
    """Rows of which some, `taught` in rising order, also have `scores`. Those make `shares` of a known label."""

    def __init__(self, rows: Rows, taught: np.ndarray, scores: np.ndarray, shares: np.ndarray) -> None:
        self._rows, self._taught, self._scores, self._shares = rows, taught, scores, shares
        self.weights = rows.weights

    def take(self, rows: Sequence[int]) -> tuple[list[str], np.ndarray]:
        texts, labels = self._rows.take(rows)
        at = np.minimum(np.searchsorted(self._taught, rows), len(self._taught) - 1)
        scores = self._scores[at]
        blended = np.where(np.isnan(labels), scores, labels + self._shares[at, None] * (scores - labels))
        return texts, np.where((self._taught[at] == rows)[:, None] & np.isfinite(scores), blended, labels)

    def digest(self) -> str:
        return self._rows.digest() + hashlib.sha256(self._scores.tobytes()).hexdigest()


def _first_read(training_set: TrainingSet, recipe: Recipe, count: int) -> np.ndarray:
    """Return the first `count` distinct rows that training will read, and that a teacher may."""
    weights = training_set.train.weights
    order = np.concatenate([epoch_order(weights, recipe.seed, epoch) for epoch in range(recipe.epochs)])
    order = order[: recipe.most_steps and recipe.most_steps * recipe.batch_size]
    order = order[~within(order, training_set.untaught)]
    return np.sort(order[np.sort(np.unique(order, return_index=True)[1])[:count]])


def _outputs_of(teacher: str, manifest: Manifest, concepts: list[str]) -> list[int]:
    outputs = {usual_name(name): at for at, name in enumerate(manifest.concepts, 1)}
    outputs |= {name: at for at, name in enumerate(manifest.concepts, 1)}
    if missing := [name for name in concepts if name not in outputs]:
        raise ConceptXError(f"The teacher '{teacher}' does not know the concept '{missing[0]}'.")
    if not manifest.rater_shares:
        raise ConceptXError(
            f"The teacher '{teacher}' gives the chance that any rater names a concept, not their share."
        )
    return [0, *(outputs[name] for name in concepts)]


def with_teachers(training_set: TrainingSet, teachers: Sequence[str], count: int, recipe: Recipe) -> TrainingSet:
    """Give up to `count` of the rows that a run reads the mean logits of the teachers that read their language."""
    manifests = {teacher: Manifest.load(locate(teacher)) for teacher in teachers}
    outputs = {name: _outputs_of(name, manifest, training_set.concepts) for name, manifest in manifests.items()}
    rows = _first_read(training_set, recipe, count)
    foreign = within(rows, training_set.foreign)
    total, asked = np.zeros((len(rows), 1 + len(training_set.concepts)), np.float32), np.zeros(len(rows), np.float32)
    for teacher, manifest in manifests.items():
        if (reads := ~(foreign & english_only(manifest))).any():
            logits = teacher_logits(locate(teacher), lambda at: training_set.train.take(at.tolist())[0], rows[reads])
            total[reads] += logits[:, outputs[teacher]]
            asked += reads
    if not asked.any():
        raise ConceptXError("No teacher may read any dataset, by `taught` and `foreign`, so drop --teacher.")
    taught, scores = rows[asked > 0], sigmoid(total[asked > 0] / asked[asked > 0, None]).astype(np.float32)
    # Labels that are on another scale cannot be blended, so those rows are the teachers' alone.
    shares, lines = np.full(len(taught), recipe.teachers_share, np.float32), training_set.lines
    if lines is not None:
        shares[lines[taught] > 0], lines = 1, lines.copy()
        lines[taught] = 0
    bases = " and ".join(str(manifest.training.get("base")) for manifest in manifests.values())
    described = {"teacher": {"name": " and ".join(map(source_name, teachers)), "base": bases, "rows": len(taught)}}
    for licence in filter(None, (licence_of(manifest.training) for manifest in manifests.values())):
        described["teacher"]["licence"] = licence  # OpenRAIL++ counts a student as made from its teacher.
    train = TaughtRows(training_set.train, taught, scores, shares)
    return replace(training_set, train=train, lines=lines, description=training_set.description | described)


def held_near(pair: Path, training_set: TrainingSet, recipe: Recipe) -> TrainingSet:
    """Make the pair that a run starts from the teacher of every row, for its own outputs, which come first.

    On a small file's labels alone, it would forget the kinds that are rare there.
    """
    train, rows = training_set.train, np.arange(len(training_set.train.weights))
    logits = teacher_logits(pair, lambda at: train.take(at.tolist())[0], rows)
    scores = np.full((len(rows), 1 + len(training_set.concepts)), np.nan, np.float32)
    scores[:, : logits.shape[1]] = sigmoid(logits)
    return replace(training_set, train=TaughtRows(train, rows, scores, np.full(len(rows), recipe.teachers_share)))
