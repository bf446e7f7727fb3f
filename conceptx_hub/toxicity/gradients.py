"""Concept Gradients (Bai et al., 2023), as Garg, Varshney and Singh apply them to toxicity.

`target` is the verdict logit's gradient, [..., width], and `concepts` the concept logits', [..., concepts, width].
"""

from collections.abc import Sequence

import numpy as np

METHODS = ("independent", "joint", "cav")
_TINY = 1e-30
_FULL_GRADIENT = 0.1  # A steeper one adds nothing to a concept's claim.


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 * (1 + np.tanh(0.5 * np.asarray(logits, dtype=float)))


def log_odds(probabilities: np.ndarray | float) -> np.ndarray:
    within = np.clip(probabilities, 1e-6, 1 - 1e-6)
    return np.log(within / (1 - within))


def independent_gradients(target: np.ndarray, concepts: np.ndarray) -> np.ndarray:
    """Return ∇g · ∇f / ‖∇g‖² for each concept: the verdict's change for one unit of that concept's logit."""
    return np.vecdot(concepts, target[..., None, :]) / np.maximum(np.vecdot(concepts, concepts), _TINY)


def joint_gradients(target: np.ndarray, concepts: np.ndarray) -> np.ndarray:
    """Return the least-squares solution of Σ CG ∇g = ∇f."""
    return (target[..., None, :] @ np.linalg.pinv(concepts.astype(float)))[..., 0, :]


def cav_scores(target: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Return ∇f · v / ‖v‖ for each linear probe's weights v."""
    return target @ directions.T / np.maximum(np.linalg.norm(directions, axis=-1), _TINY)


def contributions(
    logits: np.ndarray,
    gradients: np.ndarray,
    benign_logits: Sequence[float],
    benign_gradients: Sequence[float],
    *,
    rater_shares: bool = False,
    added: int = 0,
) -> np.ndarray:
    """Share the verdict's distance from a harmless comment, in log-odds, among the concepts.

    A concept's claim is its rise above harmless text times its Concept Gradient at the steeper end of that rise,
    sign and all: where the verdict saturates, as on plain abuse, the gradient is mostly noise. The shares add up to
    the distance when all claims point its way, and never exceed it.

    With `rater_shares`, the rise is in log-odds, weighted by the concept's probability, and the gradient is capped.
    Insult comes with every kind of abuse, so its gradient is the steepest even where raters name another kind.
    Otherwise the rise is in softplus. Either way, a concept that goes from very unlikely to unlikely claims little.

    The last `added` concepts each get the share that they would have beside the first ones, which keep theirs.
    """
    benign, slope = np.asarray(benign_logits), np.asarray(benign_gradients)
    rises = logits - benign
    steeper = np.where(np.abs(gradients) > np.abs(slope), gradients, slope)
    if rater_shares:
        capped = steeper / np.maximum(np.abs(steeper), _FULL_GRADIENT)
        claims = rises[..., 1:] * sigmoid(logits[..., 1:]) * capped
    else:
        claims = (np.logaddexp(0, logits[..., 1:]) - np.logaddexp(0, benign[1:])) * steeper
    sizes, is_added = np.abs(claims), np.arange(len(slope)) >= len(slope) - added
    total = (sizes @ ~is_added)[..., None] + sizes * is_added
    return claims * (np.abs(rises[..., :1]) / np.maximum(total, 1e-2))
