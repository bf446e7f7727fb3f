"""Logistic regressions on fixed vectors, whose labels may be shares: output layers, and the linear baseline."""

from typing import NamedTuple

import numpy as np
import torch
from accelerate import Accelerator
from sklearn.linear_model import LogisticRegression

from conceptx_hub.modelling.training.examples import Examples
from conceptx_hub.toxicity.manifest import Probes
from conceptx_hub.toxicity.networks.architecture import Classifier, run_trunk

_STRENGTHS = (0.003, 0.03, 0.3, 3.0)
_FOLDS = 5
_PROBE_ROWS = 3000
_PROBE_STRENGTH = 0.01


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
    best = min(tried, key=lambda strength: np.nansum(np.logaddexp(0, tried[strength]) - shares * tried[strength]))
    return CrossValidated(fit_head(vectors, shares, best), tried[best], best)


def probes_on(vectors: np.ndarray, shares: np.ndarray) -> Probes:
    """Fit probes to [rows, width] vectors and [rows, concepts] labels."""
    spread = vectors.std(0) + 1e-6
    weights, biases = zip(*(fit_head(vectors / spread, column, _PROBE_STRENGTH) for column in shares.T), strict=True)
    return Probes(np.array(weights / spread, np.float32), np.array(biases, np.float32), np.full(len(biases), 0.5))


@torch.no_grad()
def fit_probes(target: Classifier, examples: Examples, accelerator: Accelerator) -> Probes:
    batches = examples.sample(_PROBE_ROWS)
    with accelerator.autocast():
        firsts = [run_trunk(target, *batch.tensors(target.device)[:2])[:, 0].float().cpu().clone() for batch in batches]
    return probes_on(torch.cat(firsts).numpy(), np.vstack([batch.labels[:, 1:] for batch in batches]))
