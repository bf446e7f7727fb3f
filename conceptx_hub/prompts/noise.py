"""Telling a concept's effect from the jumps that any edit causes in a greedy response."""

import numpy as np
from scipy.special import stdtrit

# In cosine similarity. Rewording a response moves it about this far.
SMALLEST_EFFECT = 0.02
FALSE_ALARMS = 0.05


def stands_out(coalitions: np.ndarray, values: np.ndarray, player: int) -> bool:
    """Say whether keeping a player raises the value by more than the best of so many would by chance.

    This is a one-sided t-test in an additive fit, corrected for the number of players. The residuals are the noise.
    """
    design = np.column_stack([coalitions, np.ones(len(coalitions))])
    solver = np.linalg.pinv(design)
    effects = solver @ values
    freedom = len(values) - np.linalg.matrix_rank(design)
    # With so few coalitions, noise cannot be told from a real interaction, and only the size counts.
    if freedom < 3:
        return bool(effects[player] >= SMALLEST_EFFECT)
    error = np.linalg.norm(values - design @ effects) / np.sqrt(freedom) * np.linalg.norm(solver[player])
    margin = stdtrit(freedom, 1 - FALSE_ALARMS / coalitions.shape[1]) * error
    return bool(effects[player] >= max(SMALLEST_EFFECT, margin))
