"""Distillation: larger pairs' scores fill in the labels that rows lack, and soften those that they have."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock

from conceptx_hub.data.labels import usual_name
from conceptx_hub.data.sources import source_name
from conceptx_hub.devices import avoid_cudnn_attention, has_fast_bf16
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import atomic_file
from conceptx_hub.licences import licence_of
from conceptx_hub.modelling.training.model_labels import cache_path
from conceptx_hub.modelling.training.prefetch import prefetched
from conceptx_hub.modelling.training.ratings import text_key
from conceptx_hub.modelling.training.recipes import Recipe
from conceptx_hub.modelling.training.rows import TrainingSet, epoch_order, in_parts, within
from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.gradients import sigmoid
from conceptx_hub.toxicity.locate import locate, model_digest
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.networks.architecture import run_trunk
from conceptx_hub.toxicity.networks.torch_backend import TorchBackend, tensor_batches
from conceptx_hub.toxicity.scoring.batches import run_sorted
from conceptx_hub.toxicity.scoring.preparation import english_only, first_window
from conceptx_hub.toxicity.scoring.scorer import Scorer, with_learned

Texts = Callable[[np.ndarray], list[str]]  # The texts of some row numbers.


@torch.no_grad()
def _logits(scorer: Scorer, sequences: Sequence[Sequence[int]]) -> np.ndarray:
    """A pair with no learned term skips its gradients, and runs its trunk in bf16 where that is quick."""
    backend, learned = scorer.backend, scorer.manifest.learned
    if learned or not isinstance(backend, TorchBackend):
        logits = np.zeros((len(sequences), len(scorer.manifest.thresholds)), np.float32)
        for row, signals in run_sorted(backend, sequences):
            logits[row] = (with_learned(signals, sequences[row], learned) if learned else signals).logits
        return logits
    avoid_cudnn_attention()
    order, found, device = [], [], backend.device
    for rows, ids, mask in tensor_batches(sequences, backend.pad_id, device, backend.batch_tokens):
        with torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bf16(device)):
            hidden = run_trunk(backend.target, ids, mask)
        found.append(torch.cat([top(hidden.float(), ids, mask) for top in backend.tops.parts], 1))
        order += rows
    return torch.cat(found).cpu().numpy()[np.argsort(order)]


def _ask(teacher: Path, texts: Texts, parts: list[np.ndarray]) -> Iterator[np.ndarray]:
    scorer = ToxicityExplainer.from_pretrained(teacher).scorer
    tokenize = partial(first_window, scorer.backend.tokenizer, rules=scorer.manifest)
    for sequences in prefetched(tokenize, map(texts, progress_bar(parts, label=f"Asking {teacher.name}"))):
        yield _logits(scorer, sequences)


def _stored(cache: Path, part: str) -> list[np.ndarray]:
    return [np.load(path)[part] for path in sorted(cache.glob("[!.]*.npz"))]


def teacher_logits(teacher: Path, texts: Texts, rows: np.ndarray) -> np.ndarray:
    """Return [rows, the teacher's outputs], for each text as far as training reads it.

    They are cached by the text, so recipes that share rows share the work.
    """
    keys = np.fromiter((int(text_key(text), 16) for part in in_parts(rows) for text in texts(part)), "u8")
    cache = cache_path("teachers", model_digest(teacher))
    cache.mkdir(exist_ok=True)
    with FileLock(cache / "lock"):
        distinct, first = np.unique(keys, return_index=True)
        missing = np.sort(first[~np.isin(distinct, np.concatenate([keys[:0], *_stored(cache, "keys")]))])
        if len(missing):
            for part, logits in zip(in_parts(missing), _ask(teacher, texts, in_parts(rows[missing])), strict=True):
                with atomic_file(cache / f"{uuid.uuid4().hex}.npz") as draft:
                    np.savez(draft, keys=keys[part], logits=logits.astype(np.float16))
        known, logits = (np.concatenate(_stored(cache, part)) for part in ("keys", "logits"))
    order = np.argsort(known)
    return logits[order[np.searchsorted(known[order], keys)]].astype(np.float32)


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
