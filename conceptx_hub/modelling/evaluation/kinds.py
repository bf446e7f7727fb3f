"""Whether a model names the kind of abuse that raters named. Arrays are [rows, concepts], with NaN for unrated.

Most toxic comments are insults, so always answering "insult" does well on a plain sample. Here each counts equally.
"""

import numpy as np

from conceptx_hub.modelling.evaluation.metrics import Estimate, correlation, estimate


def is_present(shares: np.ndarray, *, rater_shares: bool) -> np.ndarray:
    """Say which concepts a row has: by half of its raters, or for a pair of the any-rater rule, by one."""
    return shares >= 0.5 if rater_shares else shares > 0


def mean_over_kinds(hits: np.ndarray, kinds: np.ndarray) -> Estimate:
    members = kinds[:, None] == np.unique(kinds)

    def statistic(weights: np.ndarray) -> np.ndarray:
        return (weights @ (members & hits[:, None]) / (weights @ members)).mean(1)

    return estimate(statistic, len(hits))


def top_kind(ranking: np.ndarray, shares: np.ndarray) -> Estimate:
    """Of rows with a kind that half of the raters chose, return the share in which their first kind ranks first."""
    shares = np.nan_to_num(shares)
    rows = shares.max(1) >= 0.5
    chosen = np.take_along_axis(shares, ranking.argmax(1)[:, None], 1)[:, 0]
    return mean_over_kinds((chosen == shares.max(1))[rows], shares.argmax(1)[rows])


def mean_correlation(probabilities: np.ndarray, shares: np.ndarray) -> Estimate:
    """Return Pearson's correlation of a concept's probability with the raters' share, averaged over the concepts."""
    return estimate(correlation(probabilities, shares), len(shares))
