"""Put a jointly trained pair's probabilities on the scale of one dataset's raters."""

from dataclasses import replace

import numpy as np
import torch
from accelerate import Accelerator
from scipy.optimize import minimize

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.modelling.training.examples import Examples
from conceptx_hub.modelling.training.target import TrainedTarget
from conceptx_hub.toxicity.networks.architecture import output_layer
from conceptx_hub.toxicity.networks.target import verdict_weights

_PULL_TO_UNCHANGED = 5.0  # A rare concept has too few rows to set its scale alone.


def fit_line(logits: np.ndarray, shares: np.ndarray) -> tuple[float, float]:
    """Return the slope and shift under which the logits best give the known shares."""
    logits, shares = logits[np.isfinite(shares)], shares[np.isfinite(shares)]

    def loss(line: np.ndarray) -> float:
        moved = line[0] * logits + line[1]
        return (np.logaddexp(0, moved) - shares * moved).sum() + _PULL_TO_UNCHANGED * ((line - [1, 0]) ** 2).sum()

    slope, shift = minimize(loss, [1.0, 0.0], bounds=[(0.25, 4), (None, None)]).x
    return float(slope), float(shift)


@torch.no_grad()
def rescaled(trained: TrainedTarget, rows: Corpus, examples: Examples, accelerator: Accelerator) -> TrainedTarget:
    """Fold each output's fitted line into its output layer, so that plain transformers gives the same scores."""
    assert trained.concept_head is not None
    model = trained.target.merged().to(accelerator.device)
    name, layer = output_layer(model)
    weight, bias = f"{name}.weight", f"{name}.bias"
    verdict = verdict_weights(model.config, trained.target.toxic_label)
    own = {weight: layer.weight.cpu(), bias: layer.bias.cpu()}
    stacked = {key: torch.cat([(verdict @ own[key])[None], trained.concept_head[key]]) for key in own}
    model.set_submodule(name, torch.nn.Identity())
    batches = examples.batches_of(rows)
    with accelerator.autocast():
        pooled = torch.cat([model(*batch.tensors(model.device)[:2]).logits.float().cpu() for batch in batches])
    logits = (pooled @ stacked[weight].T + stacked[bias]).double().numpy()
    shares = np.vstack([batch.labels for batch in batches])
    slopes, shifts = torch.tensor(list(map(fit_line, logits.T, shares.T))).T
    changes = {weight: own[weight] * slopes[0], bias: own[bias] * slopes[0] + shifts[0] * verdict / (verdict @ verdict)}
    head = {weight: stacked[weight][1:] * slopes[1:, None], bias: stacked[bias][1:] * slopes[1:] + shifts[1:]}
    return replace(trained, target=trained.target.updated(trained.target.changes | changes), concept_head=head)
