"""What it takes for a concept to agree with its labels."""

import numpy as np

FEWEST_PRESENT = 10
LEAST_CORRELATION = 0.6


def enough_labels(shares: np.ndarray) -> bool:
    """Tell whether people's labels, NaN for none, have enough rows both with the concept and without it."""
    return bool(min((shares >= 0.5).sum(), (shares < 0.5).sum()) >= FEWEST_PRESENT)
