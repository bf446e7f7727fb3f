"""Run a pair in torch: one pass through the shared trunk, then both tops."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from conceptx_hub.devices import best_device
from conceptx_hub.errors import ConceptXError, first_line
from conceptx_hub.toxicity.networks.architecture import Classifier, output_layer, run_top, run_trunk
from conceptx_hub.toxicity.networks.folded import FoldedTop, can_fold
from conceptx_hub.toxicity.networks.models import Networks, uncut_copy
from conceptx_hub.toxicity.networks.target import verdict_weights
from conceptx_hub.toxicity.scoring.batches import Signals, pad, sorted_batches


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


def _stacked_output_layer(*models: Classifier) -> nn.Linear:
    parts = [output_layer(model)[1] for model in models]
    stacked = nn.Linear(parts[0].in_features, sum(part.out_features for part in parts), device="meta")
    stacked.weight = nn.Parameter(torch.cat([part.weight for part in parts]), requires_grad=False)
    stacked.bias = nn.Parameter(torch.cat([part.bias for part in parts]), requires_grad=False)
    return stacked


def _distinct_tops(networks: Networks) -> list[FoldedTop | AutogradTop]:
    """Return the tops that give the verdict and the concepts, in order: one where the models share a last layer."""
    target, concept = networks.target, networks.concept
    verdict, each = verdict_weights(target.config, networks.toxic_label)[None], torch.eye(concept.config.num_labels)
    if can_fold(target) and networks.concept_head():
        return [FoldedTop(target, torch.block_diag(verdict, each), _stacked_output_layer(target, concept))]
    return [top_of(target, verdict), top_of(concept, each)]


def _with_concepts_words(scores: Tensor, logits: Tensor, outputs: int) -> Tensor:
    """Make the verdict's token scores a mean over the first outputs, weighted by their squared probabilities.

    By itself the verdict often passes over a swear word, which is all that its concept looks at.
    """
    weights = (-2 * softplus(-logits[:, :outputs])).softmax(-1)
    return torch.cat([weights[:, None] @ scores[:, :outputs], scores[:, 1:]], 1)


class Tops(nn.Module):
    """Both models' tops: the trunk's output in, the fields of `Signals` out."""

    def __init__(self, networks: Networks) -> None:
        super().__init__()
        self.parts: Any = nn.ModuleList(_distinct_tops(networks))
        self.first_outputs = 1 + networks.concept.config.num_labels - networks.added_concepts

    def forward(self, hidden: Tensor, ids: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        by_field = zip(*(top.explain(hidden, ids, mask) for top in self.parts), strict=True)
        logits, gradients, scores = (torch.cat(parts, 1) for parts in by_field)
        if len(self.parts) == 1:  # Only then does the verdict rest on the same features as the concepts.
            scores = _with_concepts_words(scores, logits, self.first_outputs)
        return logits, gradients, scores, hidden[:, 0].clone()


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
        self.cheap_padding = 0

    def run(self, batches: Iterable[tuple[np.ndarray, np.ndarray]]) -> Iterator[Signals]:
        for batch in batches:
            ids, mask = (torch.from_numpy(array).to(self.device) for array in batch)
            with torch.no_grad():
                outputs = self.tops(run_trunk(self.target, ids, mask), ids, mask)
            yield Signals(*(output.cpu().numpy() for output in outputs))


def tensor_batches(
    sequences: Sequence[Sequence[int]], pad_id: int, device: torch.device, tokens: int = 1024
) -> Iterator[tuple[list[int], Tensor, Tensor]]:
    """Yield batches of similar length: their row numbers, padded ids and attention mask."""
    for rows in sorted_batches(list(map(len, sequences)), tokens):
        ids, mask = (torch.from_numpy(array).to(device) for array in pad([sequences[row] for row in rows], pad_id))
        yield rows, ids, mask
