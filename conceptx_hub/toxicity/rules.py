"""The rules that turn scores into a verdict, and choose the concepts to name for it."""

import operator
from collections.abc import Mapping
from functools import reduce

import numpy as np

from conceptx_hub.toxicity.gradients import cav_scores, contributions, independent_gradients, joint_gradients
from conceptx_hub.toxicity.manifest import SWEARING, Manifest
from conceptx_hub.toxicity.results import ConceptScore
from conceptx_hub.toxicity.scoring.scorer import Reading

Flags = np.ndarray | bool  # For each of many texts, or for one.

_MINOR_PART = 0.1  # Of the top contribution. A concept with less is present, but is not why the text is flagged.
NEARLY = 0.75  # Of a concept's threshold.


def flagging_outputs(manifest: Manifest) -> list[int]:
    """Return the outputs that flag a text by themselves: the verdict's, then those of the flagging concepts."""
    return [0, *(1 + manifest.concepts.index(name) for name in manifest.flagging_concepts)]


def excused(probabilities: np.ndarray, manifest: Manifest) -> np.ndarray:
    """Say whether a text only swears, where that is allowed: obscenity leads, and no other kind is present."""
    if not (manifest.allows_swearing and SWEARING in manifest.concepts):
        return np.zeros(probabilities.shape[:-1], bool)
    own = slice(1, len(manifest.thresholds) - manifest.added_concepts)
    kinds, obscene = probabilities[..., own], manifest.concepts.index(SWEARING)
    present = kinds >= manifest.thresholds[own]
    swears = kinds[..., obscene] >= NEARLY * manifest.thresholds[1 + obscene]
    return swears & (kinds.argmax(-1) == obscene) & (present.sum(-1) == present[..., obscene])


def flagged_by_kind(probabilities: np.ndarray, manifest: Manifest) -> np.ndarray:
    """Say whether a flagging concept reaches its threshold."""
    present = (probabilities.T[at] >= manifest.thresholds[at] for at in flagging_outputs(manifest)[1:])
    return reduce(operator.or_, present, np.zeros(probabilities.shape[:-1], bool))


def flagged(probabilities: np.ndarray, manifest: Manifest, forced: Flags = False) -> np.ndarray:
    """Say what is flagged, for [outputs] or [texts, outputs]. A `Judgement` gives those, and whether it is `forced`."""
    over = probabilities.T[0] >= manifest.thresholds[0]
    return (over & ~excused(probabilities, manifest)) | flagged_by_kind(probabilities, manifest) | forced


def removal_scores(probabilities: np.ndarray, manifest: Manifest) -> np.ndarray:
    """Return what is held against `remove_threshold`: the toxicity, but no more than the top removing concept's."""
    outputs = [1 + manifest.concepts.index(name) for name in manifest.removing_concepts] or [0]
    return np.minimum(probabilities[..., 0], probabilities[..., outputs].max(-1))


def actions(
    probabilities: np.ndarray, manifest: Manifest, *, toxic: Flags, warned: Flags, doubted: Flags
) -> np.ndarray:
    """Say what to do with a text, or with each. One that is `doubted` is never removed."""
    least = manifest.remove_threshold
    removable = least is not None and least < 1 and removal_scores(probabilities, manifest) >= least
    removed = toxic & removable & np.logical_not(doubted)
    return np.where(removed, "remove", np.where(toxic | warned, "review", "allow"))


def contributions_in(manifest: Manifest, logits: np.ndarray, gradients: np.ndarray) -> np.ndarray:
    """Share out a verdict, or several, by a pair's own baselines."""
    benign = manifest.benign_logits, manifest.benign_gradients
    return contributions(logits, gradients, *benign, rater_shares=manifest.rater_shares, added=manifest.added_concepts)


def concept_scores(reading: Reading, manifest: Manifest, method: str = "independent") -> dict[str, ConceptScore]:
    target, concepts = reading.gradients[0], reading.gradients[1:]
    gradient = independent = independent_gradients(target, concepts)
    if method == "joint":
        gradient = joint_gradients(target, concepts)
    elif method == "cav":
        gradient = cav_scores(target, manifest.probes.weights)
    contribution = contributions_in(manifest, reading.logits, independent)
    probabilities = reading.probabilities[1:].tolist()
    present = map(operator.ge, probabilities, manifest.thresholds[1:])
    scores = map(ConceptScore, probabilities, present, gradient.tolist(), contribution.tolist())
    return dict(zip(manifest.concepts, scores, strict=True))


def named_concepts(toxicity: float, concepts: Mapping[str, ConceptScore], manifest: Manifest) -> dict[str, bool]:
    """Return the concepts that a reason names, the main one first, each with whether it is present.

    They go by contribution, but a concept that alone flags the text comes first, and then a threat, as the gravest.
    """
    over = toxicity >= manifest.thresholds[0]
    unnamed = set(manifest.unnamed_concepts) - set(manifest.flagging_concepts)
    concepts = {name: score for name, score in concepts.items() if name not in unnamed}
    present = [name for name, score in concepts.items() if score.present]
    if not (present or (over and concepts)):
        return {}
    top = max(concepts, key=lambda name: concepts[name].contribution)
    flagging = [name for name in present if name in manifest.flagging_concepts]
    # Where the odds are summed, every kind that is present raises the verdict.
    least = -np.inf if manifest.summed_odds else max(0.0, _MINOR_PART * concepts[top].contribution)
    named = [name for name in present if name in flagging or concepts[name].contribution > least]
    if not manifest.rater_shares:  # One rater is a low bar, which most toxic texts pass for most concepts.
        named = sorted(named if over else flagging, key=lambda name: -concepts[name].contribution)[:1]
    named.sort(key=lambda name: (over or name not in flagging, name != "threat", -concepts[name].contribution))
    threshold = manifest.thresholds[1 + manifest.concepts.index(top)]
    if over and not named and concepts[top].contribution > 0 and concepts[top].probability >= NEARLY * threshold:
        return {top: False}
    return dict.fromkeys(named, True)
