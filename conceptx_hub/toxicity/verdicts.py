"""The rule that turns probabilities into a verdict."""

import numpy as np

from conceptx_hub.toxicity.manifest import Manifest


def flagging_outputs(manifest: Manifest) -> list[int]:
    """Return the outputs that flag a text by themselves: the verdict's, then those of the flagging concepts."""
    return [0, *(1 + manifest.concepts.index(name) for name in manifest.flagging_concepts)]


def flagged(probabilities: np.ndarray, manifest: Manifest) -> np.ndarray:
    """Say for [..., outputs] probabilities whether toxicity, or a flagging concept, reaches its threshold."""
    return (probabilities >= manifest.thresholds)[..., flagging_outputs(manifest)].any(-1)
