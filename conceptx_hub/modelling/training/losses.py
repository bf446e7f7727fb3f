"""What training minimises. Labels are [rows, outputs], the verdict's first, with NaN for unknown."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

_INFERRED_WEIGHT = 0.5
_STEP = 0.03  # How far a line may move in one step, whatever the encoder's learning rate.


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


class OwnLines(nn.Module):
    """Lets each set's raters draw their own line: their labels then teach which text is worse, and not the scale.

    A line is a slope and a shift for each output. Line 0 is the model's own scale.
    """

    def __init__(self, lines: int, outputs: int, learning_rate: float) -> None:
        super().__init__()
        self.moves, self.gain = nn.Parameter(torch.zeros(1 + lines, 2, outputs)), _STEP / learning_rate
        # Adam ignores a gradient's scale, but clipping would not.
        self.moves.register_hook(lambda gradient: gradient * learning_rate / _STEP)

    def forward(self, logits: Tensor, lines: Tensor) -> Tensor:
        log_slope, shift = (self.gain * self.moves[lines] * (lines > 0)[:, None, None]).unbind(1)
        return log_slope.clamp(-1, 1).exp() * logits + shift
