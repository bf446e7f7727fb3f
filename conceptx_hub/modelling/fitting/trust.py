"""What it takes for a concept to agree with its labels."""

import numpy as np

from conceptx_hub.modelling.evaluation.metrics import Statistic, mean

FEWEST_PRESENT = 10
LEAST_CORRELATION = 0.6


def enough_labels(shares: np.ndarray) -> bool:
    """Tell whether people's labels, NaN for none, have enough rows both with the concept and without it."""
    return bool(min((shares >= 0.5).sum(), (shares < 0.5).sum()) >= FEWEST_PRESENT)


def correlation(one: np.ndarray, other: np.ndarray) -> Statistic:
    def statistic(weights: np.ndarray) -> np.ndarray:
        x, y, xx, yy, xy = (mean(part)(weights) for part in (one, other, one**2, other**2, one * other))
        return (xy - x * y) / np.sqrt((xx - x**2) * (yy - y**2))

    return statistic
