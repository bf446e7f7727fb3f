"""Train the target classifier."""

from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from conceptx_hub.toxicity.networks.architecture import Classifier
from conceptx_hub.toxicity.networks.target import Target, load_classifier, verdict_weights
from conceptx_hub.toxicity.training.adapter import add_adapters
from conceptx_hub.toxicity.training.examples import Examples
from conceptx_hub.toxicity.training.loop import Rows, fit


class _TargetLoss(nn.Module):
    def __init__(self, model: Classifier, toxic_label: int, examples: Examples) -> None:
        super().__init__()
        self.model, self.examples = model, examples
        self.verdict = verdict_weights(model.config, toxic_label)
        corpus, recipe = examples.corpus, examples.recipe
        if recipe.soft_labels:
            self.labels = torch.tensor(corpus.toxicity, dtype=torch.float32)
            self.row_weights = torch.ones(len(corpus))
        else:
            self.labels = torch.tensor(corpus.toxic, dtype=torch.float32)
            toxic_share = self.labels[: examples.train_rows].mean()
            self.row_weights = 0.5 / torch.where(self.labels == 1, toxic_share, 1 - toxic_share)
        self.side_head = None
        if recipe.concept_loss and corpus.concepts:
            fractions = corpus.fractions(list(corpus.concepts))
            # Both whether any rater chose a concept and how many did; NaN where a row has no such label.
            self.side_labels = torch.tensor(np.hstack([np.ceil(fractions), fractions]), dtype=torch.float32)
            self.side_head = nn.Linear(model.config.hidden_size, self.side_labels.shape[1])
            nn.init.zeros_(self.side_head.weight)  # So that a fresh head does not disturb a trained trunk.
            self.side_head.bias.data = self.side_labels.nanmean(0).nan_to_num(0.5).logit(0.01)

    def forward(self, rows: Rows) -> Tensor:
        device, picked = self.model.device, list(rows)
        ids, mask = self.examples.tensors(rows, device)
        output = self.model(input_ids=ids, attention_mask=mask, output_hidden_states=True)
        logit = (output.logits.float() * self.verdict.to(device)).sum(1)
        loss = cross_entropy(logit, self.labels[picked].to(device), self.row_weights[picked].to(device))
        if self.side_head is not None:
            labels = self.side_labels[picked].to(device)
            logits = self.side_head(output.hidden_states[-1][:, 0]).float()
            side = cross_entropy(logits, labels.nan_to_num(), labels.isfinite().float())
            loss = loss + 2 * self.examples.recipe.concept_loss * side
        return loss


def train_target(
    start: Target, examples: Examples, accelerator: Accelerator, work: Path, *, kept_share: float = 1.0
) -> tuple[Target, list[float]]:
    """Train on from `start`, which is left as it was, and keep `kept_share` of each weight's change.

    Returns the new target and its validation losses.
    """
    recipe = examples.recipe
    torch.manual_seed(recipe.seed)
    if recipe.adapter_rank:
        model = load_classifier(start.base, new_head=start.new_head)
        earlier = start.changes
        rank = next((len(weight) for name, weight in earlier.items() if ".lora_A." in name), recipe.adapter_rank)
        add_adapters(model, rank, bf16=accelerator.mixed_precision == "bf16")
    else:
        model, earlier = start.merged().requires_grad_(True), {}
    trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    for name, weight in earlier.items():
        trained[name].data.copy_(weight)
    before = {name: weight.detach().clone() for name, weight in trained.items()}
    if accelerator.device.type == "cpu":
        model.set_attn_implementation("eager")  # The fused kernel's backward pass is slow on a CPU.
    losses = fit(
        _TargetLoss(model, start.toxic_label, examples),
        examples.schedule(recipe.epochs, recipe.learning_rate, redeal=True),
        accelerator,
        examples.checkpoint(work / "target.safetensors", start.digest()),
        label="Target model",
    )
    weights = {name: before[name].lerp(weight.detach().cpu(), kept_share) for name, weight in trained.items()}
    return start.updated(weights), losses
