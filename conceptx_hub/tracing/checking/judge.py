"""The network that judges claims: an entailment model, tuned to give a finding for each claim of a text at once."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

BASE = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
REVISION = "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"  # The adapter fits no other weights.
ADAPTER = Path(__file__).with_name("adapter.safetensors")  # Written by `python -m benchmarks.support.fit`.
FINDINGS = ("supported", "unsupported", "contradicted", "not_a_claim")  # The first three are the base's own.

Span = tuple[int, int]


def add_finding(model: Any) -> None:
    """Give the base an output for what is not a claim."""
    old, model.classifier = model.classifier, nn.Linear(model.classifier.in_features, len(FINDINGS))
    model.classifier.weight.data = nn.functional.pad(old.weight.data, (0, 0, 0, 1))
    model.classifier.bias.data = nn.functional.pad(old.bias.data, (0, 1))


def token_spans(encoding: Any, spans: Sequence[Span]) -> list[Span]:
    """Return the tokens that hold each stretch of an encoded pair's second text."""
    tokens = [(at, *encoding.offsets[at]) for at, side in enumerate(encoding.sequence_ids) if side == 1]
    held = [[at for at, first, last in tokens if first < end and start < last] or [0] for start, end in spans]
    return [(own[0], own[-1] + 1) for own in held]


def claim_logits(model: Any, hidden: Tensor, spans: Sequence[Sequence[Span]]) -> Tensor:
    """Return [claims, FINDINGS] for a batch's last layer. The head reads the mean of a claim's tokens."""
    places = torch.tensor([(row, *span) for row, own in enumerate(spans) for span in own], device=hidden.device)
    rows, starts, ends = places.T
    sums = nn.functional.pad(hidden.float().cumsum(1), (0, 0, 1, 0))
    means = (sums[rows, ends] - sums[rows, starts]) / (ends - starts)[:, None]
    return model.classifier(model.pooler(means[:, None].to(hidden.dtype)))
