"""The evaluation's arithmetic. Scores are one number for each word, and tied words share their places evenly."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

SHARES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)


def chance_in_top(scores: np.ndarray, key: int, places: int) -> float:
    """Return the probability that word `key` is among the first `places` when ties are broken at random."""
    above, tied = np.sum(scores > scores[key]), np.sum(scores == scores[key])
    return float(np.clip((places - above) / tied, 0, 1))


def mean_rank(scores: np.ndarray, key: int) -> float:
    return float(np.sum(scores > scores[key]) + (np.sum(scores == scores[key]) + 1) / 2)


def dropped_words(scores: np.ndarray, share: float, tie_breaks: np.ndarray) -> list[int]:
    """Return, in order, the words that go when only the top `share` is kept."""
    best_first = np.lexsort((tie_breaks, -scores))
    return sorted(best_first[round(share * len(scores)) :].tolist())


def summarise(values: Sequence[float], *, proportion: bool = False) -> dict[str, float]:
    """Return the mean and its 95% interval: Wilson's for outcomes that are all 0 or 1, and Student's otherwise."""
    count, mean = len(values), float(np.mean(values))
    if proportion and set(values) <= {0.0, 1.0}:
        low, high = stats.binomtest(int(sum(values)), count).proportion_ci(method="wilson")
    else:
        margin = stats.t.ppf(0.975, count - 1) * stats.sem(values)
        low, high = mean - margin, mean + margin
    return {"mean": mean, "low": float(low), "high": float(high)}
