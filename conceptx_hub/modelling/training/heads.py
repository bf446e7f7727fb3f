"""Logistic regressions on fixed vectors, whose labels may be shares."""

from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

_STRENGTHS = (0.003, 0.03, 0.3, 3.0)
_FOLDS = 5


class Head(NamedTuple):
    weights: np.ndarray
    bias: float

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.weights + self.bias


def fit_head(vectors: np.ndarray, shares: np.ndarray, strength: float) -> Head:
    """Fit one output. `strength` is scikit-learn's C."""
    # Each row is given as both a yes and a no, weighted by its share. An unknown one has next to no weight.
    votes, mean = np.nan_to_num(np.concatenate([shares, 1 - shares])) + 1e-9, vectors.mean(0)
    both = np.tile(vectors - mean, (2, 1))
    fitted = LogisticRegression(C=strength, max_iter=500).fit(both, np.repeat([1, 0], len(shares)), votes)
    return Head(fitted.coef_[0], float(fitted.intercept_[0] - fitted.coef_[0] @ mean))


class CrossValidated(NamedTuple):
    head: Head
    held_out_logits: np.ndarray  # Each row's, from a head that did not see it.
    strength: float


def cross_validate(vectors: np.ndarray, shares: np.ndarray, groups: np.ndarray | None = None) -> CrossValidated:
    """Fit a head with the strength that best predicts rows left out. Rows of one group are left out together."""
    groups = np.arange(len(shares)) if groups is None else groups
    fold_of = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % _FOLDS

    def held_out(strength: float) -> np.ndarray:
        logits = np.zeros(len(shares))
        for fold in np.unique(fold_of):
            left_out = fold_of == fold
            logits[left_out] = fit_head(vectors[~left_out], shares[~left_out], strength).logits(vectors[left_out])
        return logits

    variance = max(float(vectors.var(0).mean()), 1e-4)  # With less, the weights would outgrow half precision.
    tried = {strength / variance: held_out(strength / variance) for strength in _STRENGTHS}
    best = min(tried, key=lambda strength: (np.logaddexp(0, tried[strength]) - shares * tried[strength]).sum())
    return CrossValidated(fit_head(vectors, shares, best), tried[best], best)
