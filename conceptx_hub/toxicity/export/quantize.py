"""Eight-bit linear layers that stay faithful, and that treat each token on its own.

Plain dynamic int8 gives a whole batch one scale, so a text's scores depend on its neighbours, and RoBERTa's few
huge channels leave the others almost no levels. Here each token gets its own scale, and each channel is first
centred and shrunk, with the inverse folded into the weights (SmoothQuant, Xiao et al., 2023).
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from conceptx_hub.toxicity.architecture import layers, run_trunk
from conceptx_hub.toxicity.networks import Networks
from conceptx_hub.toxicity.signals import pad, sorted_batches


@dataclass(frozen=True)
class Channels:
    """Statistics of a linear layer's input on sample text. They only steer precision: nothing is clipped."""

    mean: np.ndarray
    reach: np.ndarray  # The furthest that each channel went from its mean.


@dataclass(frozen=True)
class QuantizedLinear:
    """y = ((x - shift) * gain) @ (weights * scales) + bias."""

    shift: np.ndarray | None
    gain: np.ndarray
    weights: np.ndarray  # int8, [inputs, outputs]
    scales: np.ndarray
    bias: np.ndarray


def measure_channels(networks: Networks, texts: Iterable[str]) -> dict[nn.Module, Channels]:
    """Return the input statistics of each linear layer in the trunk."""
    found: dict[nn.Module, list[Tensor]] = {}

    def keep(real: Tensor, module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        tokens = inputs[0][real]
        found.setdefault(module, []).append(torch.stack([tokens.sum(0), tokens.amin(0), tokens.amax(0)]))

    linears = [part for layer in layers(networks.target) for part in layer.modules() if isinstance(part, nn.Linear)]
    sequences = networks.tokenizer(list(texts), truncation=True, max_length=128)["input_ids"]
    for rows in sorted_batches([len(ids) for ids in sequences], 1024):
        ids, mask = map(torch.from_numpy, pad([sequences[row] for row in rows], networks.tokenizer.pad_token_id))
        hooks = [linear.register_forward_pre_hook(partial(keep, mask.bool())) for linear in linears]
        with torch.no_grad():
            run_trunk(networks.target, ids, mask)
        for hook in hooks:
            hook.remove()
    channels = {}
    for module, batches in found.items():
        sums, lows, highs = torch.stack(batches, 1).numpy()
        mean = sums.sum(0) / sum(map(len, sequences))
        channels[module] = Channels(mean, np.maximum(highs.max(0) - mean, mean - lows.min(0)))
    return channels


def _column_scales(weight: np.ndarray) -> np.ndarray:
    """Fit each weight, and the sum of each two neighbours, into 8 bits.

    An x86 CPU without VNNI adds two neighbouring products in 16 bits, and would silently saturate on a larger sum.
    """
    neighbours = np.add.reduceat(weight, np.arange(0, len(weight), 2))
    return np.maximum(np.abs(np.vstack([weight, neighbours])).max(0), 1e-12) / 127


def quantize(weight: np.ndarray, bias: np.ndarray, channels: Channels, *, centre: bool) -> QuantizedLinear:
    """Quantize an [inputs, outputs] weight. Without `centre`, zero stays zero, which suits sparse activations."""
    # A channel that the sample left quiet may wake on other text, so none counts as quieter than the median.
    reach = np.maximum(channels.reach, np.median(channels.reach))
    gain = np.sqrt(np.maximum(np.abs(weight).max(1), 1e-6) / np.maximum(reach, 1e-6))
    smoothed = weight / gain[:, None]
    scales = _column_scales(smoothed)
    rounded = np.round(smoothed / scales)
    # Whatever the rounded weights miss on the average token goes into the bias.
    carried = 0 if centre else (channels.mean * gain) @ (rounded * scales)
    corrected = bias + channels.mean @ weight - carried
    return QuantizedLinear(channels.mean if centre else None, gain, rounded.astype(np.int8), scales, corrected)
