"""Train the concept model's own top on the target's frozen trunk."""

import torch
from accelerate import Accelerator
from torch import Tensor, nn

from conceptx_hub.modelling.training.checkpoint import Checkpoint
from conceptx_hub.modelling.training.examples import Batch, Examples
from conceptx_hub.modelling.training.loop import Schedule, fit
from conceptx_hub.modelling.training.losses import known_loss
from conceptx_hub.toxicity.networks.architecture import run_trunk, top_parameters
from conceptx_hub.toxicity.networks.models import Networks
from conceptx_hub.toxicity.networks.torch_backend import top_of

_CACHE_BYTES = 4 * 2**30
_USUAL_EPOCHS = 4


class _ConceptLoss(nn.Module):
    def __init__(self, networks: Networks) -> None:
        super().__init__()
        self.networks, self.model = networks, networks.concept
        self.top = top_of(networks.concept, torch.eye(networks.concept.config.num_labels))
        self.cache: dict[tuple[tuple[int, ...], ...], Tensor] = {}
        self.cached_bytes = 0

    @torch.no_grad()
    def _trunk(self, batch: Batch, ids: Tensor, mask: Tensor) -> Tensor:
        """Return the trunk's output. It never changes, so it is computed once where memory allows."""
        key = tuple(map(tuple, batch.ids))
        hidden = self.cache.get(key)
        if hidden is None:
            hidden = run_trunk(self.networks.target.eval(), ids, mask).half().cpu()
            if self.cached_bytes < _CACHE_BYTES:
                self.cache[key] = hidden
                self.cached_bytes += hidden.nbytes
        return hidden.to(ids.device).float()

    def forward(self, batch: Batch) -> Tensor:
        ids, mask, labels = batch.tensors(self.networks.target.device)
        hidden = self._trunk(batch, ids, mask)
        # The top is small, and bf16 would blur its attention.
        with torch.autocast(hidden.device.type, enabled=False):
            return known_loss(self.top(hidden, ids, mask), labels[:, 1:])


def train_concepts(
    networks: Networks, examples: Examples, accelerator: Accelerator, checkpoint: Checkpoint
) -> list[float]:
    """Train `networks.concept` in place. Returns each epoch's validation loss."""
    recipe = examples.recipe
    for name, parameter in top_parameters(networks.concept).items():
        parameter.requires_grad_(not name.endswith("key.bias"))  # The softmax ignores it.
    schedule = Schedule(examples, recipe.concept_epochs or _USUAL_EPOCHS, recipe.concept_learning_rate, redeal=False)
    losses = fit(_ConceptLoss(networks), schedule, accelerator, checkpoint, label="Concept model")
    networks.concept.requires_grad_(False).eval()
    networks.set_concept_top({name: weight.half() for name, weight in networks.concept_top().items()})
    return losses
