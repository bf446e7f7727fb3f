"""The rules that turn scores into a verdict, and choose the concepts to name for it."""

from collections.abc import Mapping

import numpy as np

from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.results import ConceptScore


def flagging_outputs(manifest: Manifest) -> list[int]:
    """Return the outputs that flag a text by themselves: the verdict's, then those of the flagging concepts."""
    return [0, *(1 + manifest.concepts.index(name) for name in manifest.flagging_concepts)]


def flagged(probabilities: np.ndarray, manifest: Manifest) -> np.ndarray:
    """Say for [..., outputs] probabilities whether toxicity, or a flagging concept, reaches its threshold."""
    return (probabilities >= manifest.thresholds)[..., flagging_outputs(manifest)].any(-1)


def named_concepts(concepts: Mapping[str, ConceptScore], manifest: Manifest, *, toxic: bool) -> list[str]:
    """Return the concepts that a reason names, the main one first."""
    named = sorted((name for name in concepts if concepts[name].present), key=lambda name: -concepts[name].contribution)
    if manifest.rater_shares:
        return named
    return named[:1] if toxic else []  # One rater is a low bar, which most toxic texts pass for most concepts.
