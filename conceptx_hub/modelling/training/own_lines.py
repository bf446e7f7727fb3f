"""Let each set's raters draw their own line: their labels then teach which text is worse, and not the scale."""

import torch
from torch import Tensor, nn

_STEP = 0.03  # How far a line may move in one step, whatever the encoder's learning rate.


class OwnLines(nn.Module):
    """A slope and a shift for each output of each set. Line 0 is the model's own scale."""

    def __init__(self, lines: int, outputs: int, learning_rate: float) -> None:
        super().__init__()
        self.moves, self.gain = nn.Parameter(torch.zeros(1 + lines, 2, outputs)), _STEP / learning_rate
        # Adam ignores a gradient's scale, but clipping would not.
        self.moves.register_hook(lambda gradient: gradient * learning_rate / _STEP)

    def forward(self, logits: Tensor, lines: Tensor) -> Tensor:
        log_slope, shift = (self.gain * self.moves[lines] * (lines > 0)[:, None, None]).unbind(1)
        return log_slope.clamp(-1, 1).exp() * logits + shift
