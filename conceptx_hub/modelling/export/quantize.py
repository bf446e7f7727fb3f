"""Eight-bit linear layers that stay faithful, and in which no text sees another.

Plain dynamic int8 gives a whole batch one scale, so a text's scores depend on its neighbours, and RoBERTa's few
huge channels leave the others almost no levels. Here the outputs of norms and of attention, which are bounded, get a
fixed scale for each channel, with the inverse folded into the weights (SmoothQuant, Xiao et al., 2023). GELU's varies
widely from token to token, so the graph scales each token on its own.

Everything is worked out in float64 and kept coarsely, so that every machine writes the same bytes.
"""

import copy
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

_HEADROOM = 1.15  # For text that reaches further than the sample did.
_SMOOTHING = 0.9  # At 1 every channel fills its eight bits, and the quiet ones are clipped too often.
_DAMPING = 0.2  # The sample has few tokens for each channel, so its correlations are only partly believed.
_BLOCK = 32
_POINT_SAMPLE = 200_000


@dataclass(frozen=True)
class Channels:
    """Statistics of a linear layer's input on sample text."""

    mean: np.ndarray
    reach: np.ndarray  # The furthest that each channel went from its mean.
    covariance: np.ndarray | None = None


@dataclass(frozen=True)
class QuantizedLinear:
    """y = x @ (weights * scales) + bias."""

    weights: np.ndarray  # int8, [inputs, outputs]
    scales: np.ndarray
    bias: np.ndarray


def coarse(values: np.ndarray) -> np.ndarray:
    """Drop the last digits of a float64 result, which depend on the CPU and on the order of its sums."""
    return np.round(values * 2**16) / 2**16 + 0.0  # Adding zero turns -0.0 into 0.0.


def measure_channels(networks: Networks, texts: Iterable[str]) -> dict[nn.Module, Channels]:
    """Return the input statistics of each linear layer in the trunk. Keys and values share their query's."""
    found: dict[nn.Module, list[Tensor]] = {}
    products: dict[nn.Module, Tensor] = {}
    precise = copy.deepcopy(networks.target).double()
    twins = {
        twin.get_submodule(name): layer.get_submodule(name)
        for layer, twin in zip(layers(networks.target), layers(precise), strict=True)
        for name in ("attention.self.query", "attention.output.dense", "intermediate.dense", "output.dense")
    }

    def keep(real: Tensor, twin: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        tokens, module = inputs[0][real], twins[twin]
        found.setdefault(module, []).append(torch.stack([tokens.sum(0), tokens.amin(0), tokens.amax(0)]))
        if tokens.shape[1] == precise.config.hidden_size:  # GELU's covariance is too large to be worth its time.
            products[module] = tokens.T @ tokens + products.get(module, 0)

    sequences = networks.tokenizer(list(texts), truncation=True, max_length=256)["input_ids"]
    for _, ids, mask in tensor_batches(sequences, networks.tokenizer.pad_token_id, torch.device("cpu"), 256):
        hooks = [twin.register_forward_pre_hook(partial(keep, mask.bool())) for twin in twins]
        with torch.no_grad():
            run_trunk(precise, ids, mask)
        for hook in hooks:
            hook.remove()
    channels, count = {}, sum(map(len, sequences))
    for module, batches in found.items():
        sums, lows, highs = torch.stack(batches, 1).numpy()
        mean = sums.sum(0) / count
        reach = np.maximum(highs.max(0) - mean, mean - lows.min(0))
        covariance = products.pop(module).numpy() / count - np.outer(mean, mean) if module in products else None
        channels[module] = Channels(coarse(mean), coarse(reach), covariance)
    return channels


def _column_scales(weight: np.ndarray) -> np.ndarray:
    """Fit each weight, and the sum of each two neighbours, into 8 bits.

    An x86 CPU without VNNI adds two neighbouring products in 16 bits, and would silently saturate on a larger sum.
    """
    neighbours = np.add.reduceat(weight, np.arange(0, len(weight), 2))
    return np.maximum(np.abs(np.vstack([weight, neighbours])).max(0), 1e-12) / 127


def _round_with_feedback(levels: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Round row by row, and let the rows still to come make up for each error (GPTQ, Frantar et al., 2023)."""
    variance = covariance.diagonal()
    order = np.argsort(coarse(variance), kind="stable")  # The loop runs backwards, so the busiest rows go first.
    damped = covariance + np.diag(_DAMPING * (variance + np.median(variance)) + 1e-3)
    factor = np.linalg.cholesky(damped[np.ix_(order, order)])
    feedback, wanted = factor / factor.diagonal(), levels[order]
    errors = np.zeros_like(wanted)
    rounded = np.zeros((len(levels) + 1, levels.shape[1]))  # The spare row is an odd last row's neighbour.
    for start in reversed(range(0, len(order), _BLOCK)):
        end = min(start + _BLOCK, len(order))
        block = wanted[start:end] + feedback[end:, start:end].T @ errors[end:]
        for at in reversed(range(start, end)):
            row, neighbour = order[at], rounded[order[at] ^ 1]
            nearest = np.round(block[at - start] + feedback[at:end, at] @ errors[at:end])
            # Feedback must not push a weight, or its sum with its neighbour, past 8 bits.
            rounded[row] = nearest.clip(-127 - np.minimum(neighbour, 0), 127 - np.maximum(neighbour, 0))
            errors[at] = wanted[at] - rounded[row]
    return rounded[:-1]


def quantize(
    weight: np.ndarray, bias: np.ndarray, mean: np.ndarray, covariance: np.ndarray | None = None
) -> QuantizedLinear:
    """Round an [inputs, outputs] weight. What the rounding misses on the `mean` input goes into the bias."""
    scales = _column_scales(weight)
    rounded = np.round(weight / scales) if covariance is None else _round_with_feedback(weight / scales, covariance)
    return QuantizedLinear(rounded.astype(np.int8), scales, bias + mean @ (weight - rounded * scales))


def _rows_to_repeat(weight: np.ndarray, count: int) -> np.ndarray:
    """Choose the largest rows, which set every column's scale, to be shared among copies."""
    shares = np.linalg.norm(weight, axis=1)[:, None] / np.arange(1, count + 1)
    rows = np.sort(np.argsort(-shares, axis=None, kind="stable")[:count] // count)
    return rows.reshape(2, count // 2).T.ravel()  # Two copies as neighbours would have to fit 8 bits together.


def quantize_smoothed(
    weight: np.ndarray, bias: np.ndarray, channels: Channels, repeats: int = 0
) -> tuple[np.ndarray, np.ndarray, QuantizedLinear]:
    """Return each channel's gain, an even number of `repeats` of channels, and the layer.

    Its input is `(x - channels.mean) * gain`, which fits 8 bits, followed by the repeated channels of that.
    """
    # A channel that the sample left quiet may wake on other text, so none counts as quieter than the median.
    reach = np.maximum(channels.reach, max(np.median(channels.reach), 1e-4))
    gain = coarse(127 / (_HEADROOM * reach.max()) * (reach.max() / reach) ** _SMOOTHING)
    repeated = _rows_to_repeat(weight / gain[:, None], repeats)
    read = np.concatenate([np.arange(len(weight)), repeated])
    shared = (weight / (gain * np.bincount(read))[:, None])[read]
    covariance = channels.covariance
    if covariance is not None:
        covariance = (covariance * np.outer(gain, gain))[np.ix_(read, read)]
    return gain, repeated, quantize(shared, bias + channels.mean @ weight, np.zeros(len(read)), covariance)


def quantize_rows(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return int8 levels, and a scale for each row to multiply them by."""
    scales = np.maximum(np.abs(table).max(-1, keepdims=True), 1e-12) / 127
    return np.round(table / scales).astype(np.int8), scales.astype(np.float32)


def product_quantize(table: np.ndarray, group: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Store each `group` of a row's numbers in one byte, so that `table ≈ points[codes] * scales`, row by row.

    Product quantization (Jégou et al., 2011). Returns the codes, the 256 points, and each row's scale.
    """
    scales = np.maximum(np.sqrt(np.square(table).mean(1, keepdims=True)), 1e-6)
    groups = (table / scales).astype(float, copy=False).reshape(-1, group)
    sample = np.random.default_rng(0).choice(groups, _POINT_SAMPLE)
    clusters = KMeans(256, n_init=1, max_iter=60, random_state=0).fit(sample)
    codes, points = clusters.predict(groups).reshape(len(table), -1), coarse(clusters.cluster_centers_)
    # Rounding to the nearest point shortens a row, so its scale makes up for that.
    rounded = points[codes].reshape(table.shape)
    scales /= np.sqrt(np.square(rounded).mean(1, keepdims=True))
    return codes.astype(np.uint8), points, scales.astype(np.float16)
