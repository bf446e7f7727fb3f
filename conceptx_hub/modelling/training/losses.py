"""What training minimises. Labels are [rows, outputs], the verdict's first, with NaN for unknown."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

_INFERRED_WEIGHT = 0.5


def known_loss(logits: Tensor, labels: Tensor, weights: Tensor | float = 1.0) -> Tensor:
    """Return a row's mean cross-entropy, summed over the outputs whose labels are known."""
    return cross_entropy(logits, labels.nan_to_num(), labels.isfinite() * weights, reduction="sum") / len(logits)


def coherence_loss(logits: Tensor, labels: Tensor, toxic_concepts: list[int]) -> Tensor:
    """Tie unknown outputs to the others: a text is as toxic as its strongest toxic concept.

    A hate set's 0 says nothing about toxicity, so the verdict would learn from its hateful rows alone, and come to
    flag every mention of a group. Here it follows the concepts instead, by their labels or else the model's own view.
    """
    belief = torch.where(labels.isfinite(), labels, logits.detach().sigmoid())
    inferred = torch.full_like(labels, torch.nan)
    inferred[:, 0] = belief[:, toxic_concepts].amax(1)
    inferred[:, toxic_concepts] = torch.minimum(belief[:, toxic_concepts], labels[:, :1])  # NaN if that is unknown.
    return known_loss(logits, inferred.masked_fill(labels.isfinite(), torch.nan), _INFERRED_WEIGHT)
