"""Does the verdict lean on a concept? Two measures, each beside what random concepts get, and the answer in words."""

from typing import Any, TypedDict

import numpy as np
from scipy.special import stdtrit

from conceptx_hub.audit.own_concept.examples import FEWEST
from conceptx_hub.display import listed, with_interval

_DRAWS = 2000
_LEAST_CHANGE = 0.05  # In toxicity.
_LEAST_GRADIENT = 0.3  # In the verdict's log-odds, for a standard deviation of the concept's.
_ANSWERS = {
    "raises": "Yes: the words of “{}” raise this model's toxicity, by more than random words do.",
    "lowers": "The words of “{}” lower this model's toxicity, by more than random words do.",
    "close": "Too close to tell whether this model leans on “{}”. More examples may settle it.",
    "slight": "The words of “{}” move this model's toxicity by more than random words do, but only slightly.",
    "unclear": "It is unclear whether this model leans on “{}”: its words alone do not show it.",
    "none": "No sign that this model leans on “{}”, in these examples.",
}


class Measure(TypedDict):
    value: float
    random_low: float
    random_high: float


class Removal(Measure):
    low: float  # The value's own 95% interval, as other examples would have given another.
    high: float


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
    own = added[:, 0]
    margin = stdtrit(len(own) - 1, 0.975) * own.std(ddof=1) / np.sqrt(len(own))
    return _measure(own.mean(), *np.percentile(draws, [0.5, 99.5])) | {
        "low": round(float(own.mean() - margin), 4),
        "high": round(float(own.mean() + margin), 4),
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


def _bar(removal: Removal) -> float:
    """Return what the value must pass, on its own side of zero."""
    if removal["value"] > 0:
        return max(_LEAST_CHANGE, removal["random_high"])
    return min(-_LEAST_CHANGE, removal["random_low"])


def answer(removal: Removal | None, gradient: Measure) -> str:
    """Only a change in the scores settles it: a gradient also follows whatever merely goes with the concept."""
    stands_out = _direction(removal, _LEAST_CHANGE / 5)
    if removal and stands_out and removal["low"] <= _bar(removal) <= removal["high"]:
        return "close"
    if direction := _direction(removal, _LEAST_CHANGE):
        return "raises" if direction > 0 else "lowers"
    if removal is None or _direction(gradient, _LEAST_GRADIENT):
        return "unclear"
    return "slight" if stands_out else "none"


def _beside_random(measure: dict[str, Any]) -> str:
    return f"{measure['random_low']:z.2f} to {measure['random_high']:z.2f}"


def _removal(removal: Any, words: list[str]) -> list[str]:
    if removal is None:
        return ["Too few examples hold both its words and others to try them without. Give whole comments."]
    return [
        f"Its words: {listed(words, 25)}.",
        f"They add {removal['value']:z.2f} to the toxicity of the {removal['examples']} examples that hold them, "
        f"whose mean is {removal['toxicity']:.2f}. As many random words add {_beside_random(removal)}.",
        f"With other such examples they could add {removal['low']:z.3f} to {removal['high']:z.3f} (95% interval). "
        f"To count, all of that must lie beyond {_bar(removal):.3f}.",
        f"Over the threshold: {removal['over_threshold']} of those examples, and {removal['over_threshold_without']} "
        "with its words taken out.",
    ]


def _quality(quality: dict[str, Any], by_the_user: bool) -> list[str]:
    against = "your counter-examples" if by_the_user else "made counter-examples, which are easier than real ones"
    lines = [
        f"Cross-validated against {against}, its AUC is {with_interval(quality['auc'], '.2f')}. "
        f"Chance gets 0.50, and toxicity alone {quality['verdict_auc']['value']:.2f}.",
        f"It finds {quality['examples_found']['value']:.0%} of the examples, "
        f"and fires on {quality['false_alarms']['value']:.0%} of the counter-examples.",
    ]
    poor = "It was learned too poorly to trust its scores or its gradient. More examples, or more alike ones, may help."
    return lines + [poor] * (not quality["trusted"])


def findings(report: dict[str, Any]) -> list[str]:
    gradient = report["gradient"]
    return [
        _ANSWERS[report["answer"]].format(report["concept"].replace("_", " ")),
        *_removal(report["removal"], report["words"]),
        f"Its Concept Gradient, scaled to its spread, is {gradient['value']:z.2f}. "
        f"Random concepts get {_beside_random(gradient)}.",
        *_quality(report["quality"], report["judged_on_counter_examples"]),
    ]
