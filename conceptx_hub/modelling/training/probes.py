"""Fit the linear baseline: a logistic regression for each concept on the trunk's first-token vector."""

import numpy as np
import torch
from accelerate import Accelerator

from conceptx_hub.modelling.training.examples import Examples
from conceptx_hub.modelling.training.heads import fit_head
from conceptx_hub.toxicity.manifest import Probes
from conceptx_hub.toxicity.networks.architecture import Classifier, run_trunk

_ROWS = 3000
_STRENGTH = 0.01


def probes_on(vectors: np.ndarray, shares: np.ndarray) -> Probes:
    """Fit probes to [rows, width] vectors and [rows, concepts] labels."""
    spread = vectors.std(0) + 1e-6
    weights, biases = zip(*(fit_head(vectors / spread, column, _STRENGTH) for column in shares.T), strict=True)
    return Probes(np.array(weights / spread, np.float32), np.array(biases, np.float32), np.full(len(biases), 0.5))


@torch.no_grad()
def fit_probes(target: Classifier, examples: Examples, accelerator: Accelerator) -> Probes:
    batches = examples.sample(_ROWS)
    with accelerator.autocast():
        firsts = [run_trunk(target, *batch.tensors(target.device)[:2])[:, 0].float().cpu().clone() for batch in batches]
    return probes_on(torch.cat(firsts).numpy(), np.vstack([batch.labels[:, 1:] for batch in batches]))
