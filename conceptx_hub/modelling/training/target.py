"""Train the target classifier, and with it an output for each concept, so that the trunk learns to tell them apart."""

from dataclasses import dataclass
from pathlib import Path

import torch
from accelerate import Accelerator
from torch import Tensor, nn

from conceptx_hub.errors import ConceptXError
from conceptx_hub.modelling.training.adapter import add_adapters, blend
from conceptx_hub.modelling.training.examples import Batch, Examples
from conceptx_hub.modelling.training.loop import Schedule, fit
from conceptx_hub.modelling.training.losses import OwnLines, coherence_loss, known_loss
from conceptx_hub.modelling.training.summed_odds import SummedOdds
from conceptx_hub.toxicity.networks.architecture import Classifier, layers, output_layer
from conceptx_hub.toxicity.networks.folded import pooling_layer
from conceptx_hub.toxicity.networks.target import Target, verdict_weights

_RARE = -2.5  # A fresh concept's logit.


@dataclass(frozen=True)
class TrainedTarget:
    target: Target
    concept_head: dict[str, Tensor] | None = None  # An output layer for the concepts, on the target's own top.
    losses: tuple[float, ...] = ()  # On the validation rows, after each epoch.
    summed_odds: bool = False  # The head adds up the concepts' odds.


class _TwoHeads(nn.Module):
    """Stands in for a classifier's output layer, and adds the concepts' logits to its own."""

    def __init__(self, verdict: nn.Linear, concepts: int) -> None:
        super().__init__()
        self.verdict, self.concepts = verdict, nn.Linear(verdict.in_features, concepts)
        nn.init.zeros_(self.concepts.weight)  # So that a fresh head does not disturb a trained trunk.
        nn.init.constant_(self.concepts.bias, _RARE)

    def forward(self, pooled: Tensor) -> Tensor:
        with torch.autocast(pooled.device.type, enabled=False):
            return torch.cat([self.verdict(pooled.float()), self.concepts(pooled.float())], -1)


class _TargetLoss(nn.Module):
    def __init__(self, model: Classifier, toxic_label: int, examples: Examples, odds: SummedOdds | None) -> None:
        super().__init__()
        self.odds = odds
        self.model, self.recipe, training_set = model, examples.recipe, examples.training_set
        self.verdict = verdict_weights(model.config, toxic_label)
        self.toxic_concepts = [1 + training_set.concepts.index(name) for name in training_set.toxic_concepts]
        lines, outputs = int(examples.train.lines.max()), 1 + len(training_set.concepts)
        self.own_lines = OwnLines(lines, outputs, self.recipe.learning_rate) if lines else None
        if not self.recipe.soft_labels:
            self.toxic_share = float((examples.train.take(range(len(examples.train)))[1][:, 0] > 0.5).mean())

    def _logits_and_penalty(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, Tensor | float]:
        if self.odds:
            return self.odds(self.model, ids, mask)
        raw, classes = self.model(input_ids=ids, attention_mask=mask).logits, len(self.verdict)
        return torch.cat([(raw[:, :classes] * self.verdict.to(raw.device)).sum(1, True), raw[:, classes:]], 1), 0.0

    def forward(self, batch: Batch) -> Tensor:
        ids, mask, labels = batch.tensors(self.model.device)
        logits, penalty = self._logits_and_penalty(ids, mask)
        if self.own_lines:
            logits = self.own_lines(logits, torch.from_numpy(batch.lines).to(logits.device, torch.long))
        weights = torch.full_like(labels, self.recipe.concept_loss)
        weights[:, 0] = 1.0
        if not self.recipe.soft_labels:
            toxic = labels[:, 0] > 0.5
            labels[:, 0], weights[:, 0] = toxic, 0.5 / torch.where(toxic, self.toxic_share, 1 - self.toxic_share)
        loss = known_loss(logits, labels, weights) + penalty
        return loss + coherence_loss(logits, labels, self.toxic_concepts) if self.toxic_concepts else loss


def _trainable_model(start: Target, examples: Examples, accelerator: Accelerator) -> Classifier:
    recipe = examples.recipe
    model = start.unchanged() if recipe.adapter_rank else start.merged().requires_grad_(True)
    if recipe.frozen_layers >= len(layers(model)):
        raise ConceptXError(f"'{start.base}' has {len(layers(model))} layers, so frozen_layers must be fewer.")
    if not recipe.adapter_rank:
        if recipe.frozen_layers:
            nn.ModuleList([model.base_model.embeddings, *layers(model)[: recipe.frozen_layers]]).requires_grad_(False)
        return model
    rank = start.adapter_rank or recipe.adapter_rank
    add_adapters(model, rank, bf16=accelerator.mixed_precision == "bf16", frozen_layers=recipe.frozen_layers)
    if start.changes.keys() - dict(model.named_parameters()).keys():
        raise ConceptXError("The pair to start from has adapters in layers that are frozen. Lower frozen_layers.")
    for name, weight in start.changes.items():
        model.get_parameter(name).data.copy_(weight)
    return model


def _with_two_heads(model: Classifier, concepts: int, start: dict[str, Tensor] | None) -> dict[str, nn.Parameter]:
    """Give the model an output layer for the concepts beside its own, and return that layer's weights."""
    head_name, verdict_head = output_layer(model)
    heads = _TwoHeads(verdict_head, concepts)
    model.set_submodule(head_name, heads)
    concept_head = dict(heads.concepts.named_parameters(head_name))
    for name, weight in (start or {}).items():
        concept_head[name].data.copy_(weight)
    return concept_head


def _freeze_head(model: Classifier) -> None:
    """Keep a head that sums the concepts' odds as it is. Its weights are far too delicate for a step, or dropout."""
    pooling_layer(model)[1].requires_grad_(False)
    for module in model.modules():
        if isinstance(module, _TwoHeads):
            module.requires_grad_(False)
        if isinstance(module, nn.Dropout):
            module.p = 0.0


def _copied(weights: dict[str, nn.Parameter]) -> dict[str, Tensor]:
    return {name: weight.detach().cpu().clone() for name, weight in weights.items()}


def train_target(
    start: TrainedTarget, examples: Examples, accelerator: Accelerator, work: Path, *, kept_share: float = 1.0
) -> TrainedTarget:
    """Train on from `start`, which is left as it was, and keep `kept_share` of the change to each weight."""
    recipe, concepts = examples.recipe, len(examples.training_set.concepts)
    torch.manual_seed(recipe.seed)
    model = _trainable_model(start.target, examples, accelerator)
    trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    remainder = start.summed_odds and not recipe.fresh_remainder
    odds = SummedOdds(model, concepts, start.concept_head, summed=remainder) if recipe.summed_odds else None
    concept_head = dict(odds.named_parameters()) if odds else _with_two_heads(model, concepts, start.concept_head)
    if start.summed_odds and not odds:
        _freeze_head(model)
    before = [_copied(trained), _copied(concept_head)] if kept_share < 1 else [{}, {}]
    if accelerator.device.type == "cpu":
        model.set_attn_implementation("eager")  # The fused kernel's backward pass is slow on a CPU.
    loss = _TargetLoss(model, start.target.toxic_label, examples, odds)
    losses = fit(
        loss,
        Schedule(examples, recipe.epochs, recipe.learning_rate, most_steps=recipe.most_steps),
        accelerator,
        examples.checkpoint(work / "target.safetensors", start.target.digest()),
        label="Training",
    )
    changes, head = blend(before[0], _copied(trained), kept_share), blend(before[1], _copied(concept_head), kept_share)
    if odds:
        odds.load_state_dict(head)
        own_head, head = odds.as_head(model, loss.verdict)
        changes |= own_head
    summed = recipe.summed_odds or start.summed_odds
    return TrainedTarget(start.target.updated(changes), head if recipe.concept_loss else None, tuple(losses), summed)
