"""Concept Gradients (Bai et al., 2023), as Garg, Varshney and Singh apply them to toxicity.

`target` is the verdict logit's gradient, [..., width], and `concepts` the concept logits', [..., concepts, width].
"""

from collections.abc import Sequence

import numpy as np

METHODS = ("independent", "joint", "cav")
_TINY = 1e-30


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 * (1 + np.tanh(0.5 * np.asarray(logits, dtype=float)))


def independent_gradients(target: np.ndarray, concepts: np.ndarray) -> np.ndarray:
    """Return ∇g · ∇f / ‖∇g‖² for each concept: the verdict's change for one unit of that concept's logit."""
    return (concepts * target[..., None, :]).sum(-1) / np.maximum((concepts**2).sum(-1), _TINY)


def joint_gradients(target: np.ndarray, concepts: np.ndarray) -> np.ndarray:
    """Return the least-squares solution of Σ CG ∇g = ∇f."""
    return (target[..., None, :] @ np.linalg.pinv(concepts.astype(float)))[..., 0, :]


def cav_scores(target: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Return ∇f · v / ‖v‖ for each linear probe's weights v."""
    return target @ directions.T / np.maximum(np.linalg.norm(directions, axis=-1), _TINY)


def sensitivities(method: str, gradients: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Apply one of `METHODS` to [..., outputs, width] gradients, the verdict's first."""
    target, concepts = gradients[..., 0, :], gradients[..., 1:, :]
    if method == "cav":
        return cav_scores(target, directions)
    return (joint_gradients if method == "joint" else independent_gradients)(target, concepts)


def contributions(
    logits: np.ndarray, gradients: np.ndarray, benign_logits: Sequence[float], benign_gradients: Sequence[float]
) -> np.ndarray:
    """Share the verdict's distance from a harmless comment, in log-odds, among the concepts.

    A concept's claim is its rise above harmless text times its Concept Gradient at the steeper end of that
    rise: where the verdict saturates, as on plain abuse, the gradient is mostly noise. The rise is measured in
    softplus, so a concept that goes from very unlikely to merely unlikely claims little. The shares add up to the
    distance when all claims point its way, and never exceed it.
    """
    distance = logits[..., :1] - benign_logits[0]
    rise = np.logaddexp(0, logits[..., 1:]) - np.logaddexp(0, benign_logits[1:])
    claims = rise * np.maximum(gradients, benign_gradients)
    return np.abs(distance) * claims / np.maximum(np.abs(claims).sum(-1, keepdims=True), 1e-2)
