"""Classification metrics with bootstrap intervals.

A statistic takes `weights`, [resamples, rows]: how often each resample drew each row. It returns one value for each
resample, so a thousand resamples are a few matrix products.
"""

from collections.abc import Callable
from typing import TypedDict

import numpy as np

RESAMPLES = 1000
_CELLS_AT_ONCE = 2_000_000

Statistic = Callable[[np.ndarray], np.ndarray]


class Estimate(TypedDict):
    """A value with its 95% interval. All are None where the rows cannot give it."""

    value: float | None
    low: float | None
    high: float | None


def estimate(statistic: Statistic, rows: int) -> Estimate:
    """Return a statistic with a percentile bootstrap interval over rows."""
    with np.errstate(invalid="ignore", divide="ignore"):
        value = statistic(np.ones((1, rows)))[0] if rows else np.nan
        if not np.isfinite(value):
            return {"value": None, "low": None, "high": None}
        rng = np.random.default_rng(0)
        draws = []
        block = max(1, min(RESAMPLES, _CELLS_AT_ONCE // rows))
        for _ in range(-(-RESAMPLES // block)):
            picks = rng.integers(rows, size=(block, rows)) + rows * np.arange(block)[:, None]
            draws.append(statistic(np.bincount(picks.ravel(), minlength=block * rows).reshape(block, rows) * 1.0))
    resampled = np.concatenate(draws)
    low, high = np.percentile(resampled[np.isfinite(resampled)], [2.5, 97.5])
    return {"value": round(float(value), 4), "low": round(float(low), 4), "high": round(float(high), 4)}


def rate(hits: np.ndarray) -> Estimate:
    """Return a share with Wilson's interval, which stays honest when nearly all or none are hits."""
    rows, z = len(hits), 1.96
    if not rows:
        return {"value": None, "low": None, "high": None}
    share = float(np.mean(hits))
    centre, reach = share + z * z / (2 * rows), z * (share * (1 - share) / rows + z * z / (4 * rows**2)) ** 0.5
    low, high = ((centre + side * reach) / (1 + z * z / rows) for side in (-1, 1))
    return {"value": round(share, 4), "low": round(max(low, 0.0), 4), "high": round(min(high, 1.0), 4)}


def mean(values: np.ndarray) -> Statistic:
    return lambda weights: weights @ values / weights.sum(1)


def change(old: Statistic, new: Statistic) -> Statistic:
    """A paired difference: both statistics get the same resamples."""
    return lambda weights: new(weights) - old(weights)


def share_among(hits: np.ndarray, among: np.ndarray) -> Statistic:
    return lambda weights: weights @ (hits & among) / (weights @ among)


def correlation(first: np.ndarray, second: np.ndarray) -> Statistic:
    """Pearson's, on the rows where neither is NaN. With [rows, labels] arrays, the mean over the labels."""
    known = np.isfinite(first) & np.isfinite(second)
    x, y = np.where(known, first, 0), np.where(known, second, 0)

    def statistic(weights: np.ndarray) -> np.ndarray:
        ex, ey, exx, eyy, exy = (weights @ part / (weights @ known) for part in (x, y, x * x, y * y, x * y))
        return ((exy - ex * ey) / np.sqrt((exx - ex * ex) * (eyy - ey * ey))).reshape(len(weights), -1).mean(1)

    return statistic


def f1(truth: np.ndarray, flags: np.ndarray) -> Statistic:
    """F1 of the positive class. With [rows, labels] arrays, the mean over the labels that occur."""
    truth, flags = (np.asarray(array, dtype=float).reshape(len(array), -1) for array in (truth, flags))

    def statistic(weights: np.ndarray) -> np.ndarray:
        occurrences = weights @ (truth + flags)
        return (2 * weights @ (truth * flags) / np.maximum(occurrences, 1)).sum(1) / (occurrences > 0).sum(1)

    return statistic


def macro_f1(truth: np.ndarray, flags: np.ndarray) -> Statistic:
    """The mean of both classes' F1."""
    return f1(np.column_stack([truth, ~truth]), np.column_stack([flags, ~flags]))


def auc(truth: np.ndarray, scores: np.ndarray) -> Statistic:
    """The chance that a positive row outscores a negative one, a tie counting half."""
    order = np.argsort(scores)
    ties = np.unique(scores[order], return_index=True)[1]

    def statistic(weights: np.ndarray) -> np.ndarray:
        positive, negative = (np.add.reduceat((weights * side)[:, order], ties, 1) for side in (truth, ~truth))
        return (positive * (negative.cumsum(1) - negative / 2)).sum(1) / (positive.sum(1) * negative.sum(1))

    return statistic
