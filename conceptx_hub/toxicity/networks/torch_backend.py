"""Run a pair in torch: one pass through the shared trunk, then both tops."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor, nn

from conceptx_hub.devices import best_device
from conceptx_hub.errors import ConceptXError, first_line
from conceptx_hub.toxicity.networks.architecture import Classifier, run_top, run_trunk
from conceptx_hub.toxicity.networks.folded import FoldedTop, can_fold
from conceptx_hub.toxicity.networks.models import Networks, uncut_copy
from conceptx_hub.toxicity.networks.target import verdict_weights
from conceptx_hub.toxicity.scoring.batches import Signals


class AutogradTop(nn.Module):
    """What `FoldedTop` gives, for any architecture, with one backward pass through the last layer for each output."""

    mix: Tensor

    def __init__(self, model: Classifier, mix: Tensor) -> None:
        super().__init__()
        self.model = model
        self.register_buffer("mix", mix.to(model.device))

    def forward(self, hidden: Tensor, ids: Tensor, mask: Tensor) -> Tensor:
        return run_top(self.model, hidden, ids, mask) @ self.mix.T

    def explain(self, hidden: Tensor, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        with torch.enable_grad():
            leaf = hidden.detach().requires_grad_()
            logits = self(leaf, ids, mask)
            gradients = torch.stack(
                [torch.autograd.grad(total, leaf, retain_graph=True)[0] for total in logits.sum(0)], 1
            )
        mean = (hidden * mask[..., None]).sum(1, keepdim=True) / mask.sum(1)[:, None, None]
        return logits.detach(), gradients[:, :, 0], (gradients * (hidden - mean)[:, None]).sum(-1)


def top_of(model: Classifier, mix: Tensor) -> FoldedTop | AutogradTop:
    return FoldedTop(model, mix) if can_fold(model) else AutogradTop(model, mix)


class Tops(nn.Module):
    """Both models' tops: the trunk's output in, the fields of `Signals` out."""

    def __init__(self, networks: Networks) -> None:
        super().__init__()
        verdict = verdict_weights(networks.target.config, networks.toxic_label)
        self.target = top_of(networks.target, verdict[None])
        self.concept = top_of(networks.concept, torch.eye(networks.concept.config.num_labels))

    def forward(self, hidden: Tensor, ids: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        both = zip(self.target.explain(hidden, ids, mask), self.concept.explain(hidden, ids, mask), strict=True)
        return *(torch.cat(parts, 1) for parts in both), hidden[:, 0].clone()


class TorchBackend:
    def __init__(self, networks: Networks, device: str | None = None) -> None:
        try:
            self.device = torch.device(device or best_device())
            self.target = networks.target.eval().to(self.device)
            networks.concept.eval().to(self.device)
        except (RuntimeError, AssertionError) as error:
            raise ConceptXError(f"Cannot use the device '{device}': {first_line(error)}") from error
        self.tops = Tops(networks)
        self.tokenizer = uncut_copy(networks.tokenizer)
        self.pad_id: int = networks.tokenizer.pad_token_id
        self.batch_tokens = 1024 if self.device.type == "cpu" else 16_384

    def run(self, batches: Iterable[tuple[np.ndarray, np.ndarray]]) -> Iterator[Signals]:
        for batch in batches:
            ids, mask = (torch.from_numpy(array).to(self.device) for array in batch)
            with torch.no_grad():
                outputs = self.tops(run_trunk(self.target, ids, mask), ids, mask)
            yield Signals(*(output.cpu().numpy() for output in outputs))
