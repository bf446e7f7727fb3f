"""Fit the linear baseline: a logistic regression for each concept on the trunk's first-token vector."""

import numpy as np
import torch
from accelerate import Accelerator
from sklearn.linear_model import LogisticRegression

from conceptx_hub.toxicity.manifest import Probes
from conceptx_hub.toxicity.networks.architecture import Classifier, run_trunk
from conceptx_hub.toxicity.training.examples import Examples

_ROWS = 3000


@torch.no_grad()
def fit_probes(target: Classifier, examples: Examples, accelerator: Accelerator) -> Probes:
    batches = examples.sample(_ROWS)
    with accelerator.autocast():
        firsts = [run_trunk(target, *batch.tensors(target.device)[:2])[:, 0].float().cpu().clone() for batch in batches]
    vectors = torch.cat(firsts).numpy()
    mean, spread = vectors.mean(0), vectors.std(0) + 1e-6
    weights, biases = [], []
    for shares in np.vstack([batch.labels[:, 1:] for batch in batches]).T:
        # Each row is given as both a yes and a no, weighted by its share. An unknown one has next to no weight.
        votes = np.nan_to_num(np.concatenate([shares, 1 - shares])) + 1e-9
        both = np.tile((vectors - mean) / spread, (2, 1))
        probe = LogisticRegression(C=0.01, max_iter=500).fit(both, np.repeat([1, 0], len(shares)), votes)
        weights.append(probe.coef_[0] / spread)
        biases.append(probe.intercept_[0] - weights[-1] @ mean)
    return Probes(np.array(weights, np.float32), np.array(biases, np.float32), np.full(len(biases), 0.5))
