"""Eight-bit linear layers that stay faithful, and in which no text sees another.

Plain dynamic int8 gives a whole batch one scale, so a text's scores depend on its neighbours, and RoBERTa's few
huge channels leave the others almost no levels. Here the outputs of norms and of attention, which are bounded, get a
fixed scale for each channel, with the inverse folded into the weights (SmoothQuant, Xiao et al., 2023). GELU's varies
widely from token to token, so the graph scales each token on its own.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch import Tensor, nn

from conceptx_hub.toxicity.networks.architecture import layers, run_trunk
from conceptx_hub.toxicity.networks.models import Networks
from conceptx_hub.toxicity.networks.torch_backend import tensor_batches

_HEADROOM = 1.2  # For text that reaches further than the sample did.
_POINT_SAMPLE = 200_000


@dataclass(frozen=True)
class Channels:
    """Statistics of a linear layer's input on sample text."""

    mean: np.ndarray
    reach: np.ndarray  # The furthest that each channel went from its mean.


@dataclass(frozen=True)
class QuantizedLinear:
    """y = x @ (weights * scales) + bias."""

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
    for _, ids, mask in tensor_batches(sequences, networks.tokenizer.pad_token_id, torch.device("cpu")):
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


def quantize(weight: np.ndarray, bias: np.ndarray, mean: np.ndarray) -> QuantizedLinear:
    """Round an [inputs, outputs] weight. What the rounding misses on the `mean` input goes into the bias."""
    scales = _column_scales(weight)
    rounded = np.round(weight / scales)
    return QuantizedLinear(rounded.astype(np.int8), scales, bias + mean @ (weight - rounded * scales))


def quantize_smoothed(weight: np.ndarray, bias: np.ndarray, channels: Channels) -> tuple[np.ndarray, QuantizedLinear]:
    """Return each channel's gain, and the layer whose input is `(x - channels.mean) * gain`, which fits 8 bits."""
    # A channel that the sample left quiet may wake on other text, so none counts as quieter than the median.
    reach = np.maximum(channels.reach, max(np.median(channels.reach), 1e-6))
    gain = np.sqrt(np.maximum(np.abs(weight).max(1), 1e-6) / reach)
    gain *= 127 / (_HEADROOM * (reach * gain).max())
    return gain, quantize(weight / gain[:, None], bias + channels.mean @ weight, np.zeros_like(gain))


def quantize_rows(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return int8 levels, and a scale for each row to multiply them by."""
    scales = np.maximum(np.abs(table).max(-1, keepdims=True), 1e-12) / 127
    return np.round(table / scales).astype(np.int8), scales.astype(np.float32)


def product_quantize(table: np.ndarray, group: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Store each `group` of a row's numbers in one byte, so that `table ≈ points[codes] * scales`, row by row.

    Product quantization (Jégou et al., 2011). Returns the codes, the 256 points, and each row's scale.
    """
    scales = np.maximum(np.sqrt(np.square(table).mean(1, keepdims=True)), 1e-6)
    groups = (table / scales).astype(np.float32).reshape(-1, group)
    sample = np.random.default_rng(0).choice(groups, _POINT_SAMPLE)
    clusters = KMeans(256, n_init=1, max_iter=60, random_state=0).fit(sample)
    codes = clusters.predict(groups).reshape(len(table), -1)
    # Rounding to the nearest point shortens a row, so its scale makes up for that.
    rounded = clusters.cluster_centers_[codes].reshape(table.shape)
    scales /= np.sqrt(np.square(rounded).mean(1, keepdims=True))
    return codes.astype(np.uint8), clusters.cluster_centers_, scales.astype(np.float16)
