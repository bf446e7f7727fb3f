"""Distillation: larger pairs' scores fill in the labels that rows lack, and soften those that they have."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from conceptx_hub.data.labels import usual_name
from conceptx_hub.data.sources import source_name
from conceptx_hub.errors import ConceptXError
from conceptx_hub.licences import licence_of
from conceptx_hub.modelling.training.recipes import Recipe
from conceptx_hub.modelling.training.rows import TrainingSet, epoch_order, within
from conceptx_hub.modelling.training.teacher_scores import teacher_logits
from conceptx_hub.toxicity.gradients import sigmoid
from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.scoring.preparation import english_only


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
            logits = teacher_logits(locate(teacher), lambda at: training_set.train.take(at)[0], rows[reads])
            total[reads] += logits[:, outputs[teacher]]
            asked += reads
    if not asked.any():
        raise ConceptXError("No teacher may read any dataset, by `taught` and `foreign`, so drop --teacher.")
    taught, scores = rows[asked > 0], sigmoid(total[asked > 0] / asked[asked > 0, None]).astype(np.float32)
    training_set.train.teach(taught, scores, recipe.teachers_share)
    bases = " and ".join(str(manifest.training.get("base")) for manifest in manifests.values())
    described = {"teacher": {"name": " and ".join(map(source_name, teachers)), "base": bases, "rows": len(taught)}}
    for licence in filter(None, (licence_of(manifest.training) for manifest in manifests.values())):
        described["teacher"]["licence"] = licence  # OpenRAIL++ counts a student as made from its teacher.
    return replace(training_set, description=training_set.description | described)
