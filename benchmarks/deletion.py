"""Whether `obscene`'s numbers foretell what deleting a comment's swear words does. `benchmarks.quality` prints it."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.special import logit
from scipy.stats import bootstrap, spearmanr

from benchmarks.answers import OBSCENE, Answer, read
from benchmarks.robustness_checks import SWEAR_WORD
from conceptx_hub.modelling.evaluation.metrics import Estimate

_SETS = ("civil_comments", "civil_comments_clear", "wikipedia", "goemotions")
_ROWS_OF_EACH = 100
_LONGEST = 300


def _without_swearing(text: str) -> str:
    return " ".join(SWEAR_WORD.sub("", text).split())


def load_swearing(data: Path, split: str) -> list[str]:
    """Return real comments that swear, and say something else too."""
    chosen = []
    for name in _SETS:
        swearing = [text for text in read(data / name, split)[0] if len(text) <= _LONGEST and SWEAR_WORD.search(text)]
        chosen += [text for text in swearing if len(_without_swearing(text).split()) > 2][:_ROWS_OF_EACH]
    return chosen


def _estimate(statistic: Callable[..., float], *columns: np.ndarray) -> Estimate:
    low, high = bootstrap(
        columns, statistic, paired=True, vectorized=False, n_resamples=500, method="percentile", rng=0
    ).confidence_interval
    return {"value": round(float(statistic(*columns)), 4), "low": round(float(low), 4), "high": round(float(high), 4)}


def _rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    return spearmanr(first, second).statistic


def measure_deletion(answer: Answer, texts: list[str]) -> dict[str, Estimate]:
    """Return nothing for a model that has no gradients."""
    before = answer(texts)
    if before.gradients is None:
        return {}
    after = answer(list(map(_without_swearing, texts)))
    fall = logit(before.toxicity) - logit(after.toxicity)
    presence, gradient = before.probabilities[:, OBSCENE], before.gradients[:, OBSCENE]
    concept_fall = logit(presence) - logit(after.probabilities[:, OBSCENE])
    return {
        "deletion_real_slope": _estimate(np.median, fall / concept_fall),
        "deletion_gradient": _estimate(np.median, gradient),
        "deletion_by_contribution": _estimate(_rank_correlation, before.ranking[:, OBSCENE], fall),
        "deletion_by_gradient": _estimate(_rank_correlation, gradient, fall),
        "deletion_by_presence": _estimate(_rank_correlation, presence, fall),
    }
