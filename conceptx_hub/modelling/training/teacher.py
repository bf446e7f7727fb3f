"""Distillation: a larger pair's scores fill in the labels that rows lack, and soften those that they have."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from conceptx_hub.data.sources import source_name
from conceptx_hub.errors import ConceptXError
from conceptx_hub.modelling.training.checkpoint import Checkpoint
from conceptx_hub.modelling.training.recipes import Recipe
from conceptx_hub.modelling.training.rows import Rows, epoch_order
from conceptx_hub.modelling.training.training_set import TrainingSet
from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.manifest import MANIFEST_FILE, Manifest
from conceptx_hub.toxicity.text.limits import MAX_CHARACTERS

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


def _first_read(weights: np.ndarray, recipe: Recipe, count: int) -> np.ndarray:
    """Return the first `count` distinct rows that training will read."""
    order = np.concatenate([epoch_order(weights, recipe.seed, epoch) for epoch in range(recipe.epochs)])
    order = order[: recipe.most_steps and recipe.most_steps * recipe.batch_size]
    return np.sort(order[np.sort(np.unique(order, return_index=True)[1])[:count]])


def with_teacher(training_set: TrainingSet, teacher: str, count: int, work: Path, recipe: Recipe) -> TrainingSet:
    """Have the teacher score the rows that a run reads, up to `count`. A rerun finds the scores in `work`."""
    folder = locate(teacher)
    manifest = Manifest.load(folder)
    if missing := [name for name in training_set.concepts if name not in manifest.concepts]:
        raise ConceptXError(f"The teacher '{teacher}' does not know the concept '{missing[0]}'.")
    if not manifest.rater_shares:
        raise ConceptXError(
            f"The teacher '{teacher}' gives the chance that any rater names a concept, not their share."
        )
    outputs = [0, *(1 + manifest.concepts.index(name) for name in training_set.concepts)]
    taught = _first_read(training_set.train.weights, recipe, count)
    run = hashlib.sha256(
        (folder / MANIFEST_FILE).read_bytes() + taught.tobytes() + training_set.train.digest().encode()
    )
    checkpoint = Checkpoint(work / "teacher.safetensors", run.hexdigest())
    kept, done, _ = checkpoint.load()
    scores = kept["scores"].numpy() if done else np.zeros((len(taught), len(outputs)), np.float32)
    if done < len(taught):
        scorer = ToxicityExplainer.from_pretrained(folder).scorer
        with progress_bar(label="Asking the teacher", total=len(taught), initial=done, unit=" rows") as bar:
            for start in range(done, len(taught), _ROWS_BETWEEN_SAVES):
                texts, _ = training_set.train.take(taught[start : start + _ROWS_BETWEEN_SAVES].tolist())
                readings = scorer.read([text[:MAX_CHARACTERS] for text in texts], bar.update)
                scores[start : start + len(texts)] = [reading.probabilities[outputs] for reading in readings]
                checkpoint.save({"scores": torch.from_numpy(scores)}, start + len(texts), [])
    described = {"teacher": {"name": source_name(teacher), "base": manifest.training.get("base"), "rows": len(taught)}}
    return replace(
        training_set,
        train=TaughtRows(training_set.train, taught, scores),
        description=training_set.description | described,
    )
