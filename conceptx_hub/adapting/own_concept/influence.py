"""Does the verdict lean on a concept? Two measures, each beside what random concepts get."""

from typing import Any, TypedDict

import numpy as np

from conceptx_hub.adapting.own_concept.examples import FEWEST

_DRAWS = 2000
_LEAST_CHANGE = 0.05  # In toxicity.
_LEAST_GRADIENT = 0.3  # In the verdict's log-odds, for a standard deviation of the concept's.


class Measure(TypedDict):
    value: float
    random_low: float
    random_high: float


def _measure(value: float, low: float, high: float) -> Measure:
    return Measure(value=round(float(value), 4), random_low=round(float(low), 4), random_high=round(float(high), 4))


def by_removal(whole: np.ndarray, versions: np.ndarray, threshold: float, rng: np.random.Generator) -> Any:
    """Measure how much toxicity the concept's words add, from [examples] and [examples, versions] of it.

    A random concept is one version of each example. Were the concept's words like any others, its own versions
    would be such a draw, and fall outside the range once in a hundred times.
    """
    if len(whole) < FEWEST // 2:
        return None
    added = whole[:, None] - versions
    draws = added[np.arange(len(whole)), rng.integers(versions.shape[1], size=(_DRAWS, len(whole)))].mean(1)
    return _measure(added[:, 0].mean(), *np.percentile(draws, [0.5, 99.5])) | {
        "examples": len(whole),
        "toxicity": round(float(whole.mean()), 4),
        "over_threshold": int((whole >= threshold).sum()),
        "over_threshold_without": int((versions[:, 0] >= threshold).sum()),
    }


def by_gradient(gradients: np.ndarray, spreads: np.ndarray) -> Measure:
    """Compare mean Concept Gradients, [examples, concepts] with the real concept first, on the scale of each."""
    real, *random = gradients.mean(0) * spreads
    return _measure(real, min(random), max(random))


def _direction(measure: Measure | None, least: float) -> int:
    """Return 1 or -1 for a measure that is at least this far from nothing, and further than random concepts get."""
    if measure is None:
        return 0
    value = measure["value"]
    return (value > max(least, measure["random_high"])) - (value < min(-least, measure["random_low"]))


def answer(removal: Measure | None, gradient: Measure) -> str:
    """Only a change in the scores settles it: a gradient also follows whatever merely goes with the concept."""
    if direction := _direction(removal, _LEAST_CHANGE):
        return "raises" if direction > 0 else "lowers"
    if removal is None or _direction(gradient, _LEAST_GRADIENT):
        return "unclear"
    return "slight" if _direction(removal, _LEAST_CHANGE / 5) else "none"
