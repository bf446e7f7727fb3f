"""Train the concept model's top, and the linear probes, on the target's frozen trunk."""

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from conceptx_hub.toxicity.manifest import Probes
from conceptx_hub.toxicity.networks.architecture import run_trunk, top_parameters
from conceptx_hub.toxicity.networks.models import Networks
from conceptx_hub.toxicity.networks.torch_backend import top_of
from conceptx_hub.toxicity.training.examples import Examples
from conceptx_hub.toxicity.training.loop import Checkpoint, Rows, fit, own_share

_CACHE_BYTES = 4 * 2**30


class _ConceptLoss(nn.Module):
    def __init__(self, networks: Networks, concepts: list[str], examples: Examples) -> None:
        super().__init__()
        self.networks, self.examples = networks, examples
        self.model = networks.concept
        self.top = top_of(networks.concept, torch.eye(len(concepts)))
        self.labels = torch.tensor(np.ceil(examples.corpus.fractions(concepts)), dtype=torch.float32)
        self.cache: dict[Rows, Tensor] = {}
        self.cached_bytes = 0
        self.first_tokens: dict[int, np.ndarray] = {}

    @torch.no_grad()
    def trunk(self, rows: Rows) -> Tensor:
        """Return the trunk's output. It never changes, so it is computed once where memory allows."""
        target = self.networks.target
        hidden = self.cache.get(rows)
        if hidden is None:
            hidden = run_trunk(target.eval(), *self.examples.tensors(rows, target.device)).half().cpu()
            self.first_tokens |= zip(rows, hidden[:, 0].float().numpy(), strict=True)
            if self.cached_bytes < _CACHE_BYTES:
                self.cache[rows] = hidden
                self.cached_bytes += hidden.nbytes
        return hidden.to(target.device).float()

    def forward(self, rows: Rows) -> Tensor:
        hidden = self.trunk(rows)
        # The top is small, and bf16 would blur its attention.
        with torch.autocast(hidden.device.type, enabled=False):
            logits = self.top(hidden, *self.examples.tensors(rows, hidden.device))
            labels = self.labels[list(rows)].to(hidden.device)
            return cross_entropy(logits, labels.nan_to_num(), labels.isfinite().float())


def _fit_probes(vectors: np.ndarray, labels: np.ndarray) -> Probes:
    mean, spread = vectors.mean(0), vectors.std(0) + 1e-6
    weights, biases = [], []
    for column in labels.T:
        rated = np.isfinite(column)
        probe = LogisticRegression(C=0.01, max_iter=500).fit(((vectors - mean) / spread)[rated], column[rated])
        weights.append(probe.coef_[0] / spread)
        biases.append(probe.intercept_[0] - weights[-1] @ mean)
    return Probes(np.array(weights, np.float32), np.array(biases, np.float32), np.full(len(biases), 0.5))


def train_concepts(
    networks: Networks, concepts: list[str], examples: Examples, accelerator: Accelerator, checkpoint: Checkpoint
) -> tuple[Probes, list[float]]:
    """Train `networks.concept` in place. Returns the probes and each epoch's validation loss."""
    recipe = examples.recipe
    networks.target.to(accelerator.device)
    networks.concept.to(accelerator.device)
    for name, parameter in top_parameters(networks.concept).items():
        parameter.requires_grad_(not name.endswith("key.bias"))  # The softmax ignores it.
    loss = _ConceptLoss(networks, concepts, examples)
    schedule = examples.schedule(recipe.concept_epochs, recipe.concept_learning_rate, redeal=False)
    losses = fit(loss, schedule, accelerator, checkpoint, label="Concept model")
    networks.concept.requires_grad_(False).eval()
    networks.set_concept_top({name: weight.half() for name, weight in networks.concept_top().items()})

    with accelerator.autocast():
        for rows in schedule.epochs[0]:
            # A resumed run may not have met every row.
            if (share := own_share(rows, accelerator))[0] not in loss.first_tokens:
                loss.trunk(share)
    vectors = dict(gather_object(list(loss.first_tokens.items())))
    rows_in_order = np.array([vectors[row] for row in range(examples.train_rows)])
    return _fit_probes(rows_in_order, loss.labels[: examples.train_rows].numpy()), losses
