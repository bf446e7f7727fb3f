import numpy as np
import pytest

from conceptx_hub.toxicity.export.quantize import Channels, quantize


@pytest.mark.parametrize("centre", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_a_quantized_layer_is_close_and_cannot_saturate(seed, centre):
    rng = np.random.default_rng(seed)
    weight, bias = rng.normal(size=(64, 200)), rng.normal(size=200)
    rows = rng.normal(size=(50, 64)) * rng.lognormal(size=64) + rng.normal(size=64)
    layer = quantize(weight, bias, Channels(rows.mean(0), np.abs(rows - rows.mean(0)).max(0)), centre=centre)
    found = ((rows - (layer.shift if centre else 0)) * layer.gain) @ (layer.weights * layer.scales) + layer.bias
    expected = rows @ weight + bias
    assert np.linalg.norm(found - expected) < 0.02 * np.linalg.norm(expected)
    assert 255 * np.abs(layer.weights[::2].astype(int) + layer.weights[1::2]).max() < 2**15
