import numpy as np
import pytest

from conceptx_hub.modelling.export.quantize import Channels, quantize, quantize_rows, quantize_smoothed


def random_layer(seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(50, 64)) * rng.lognormal(size=64) + rng.normal(size=64)
    return rows, rng.normal(size=(64, 200)), rng.normal(size=200)


def check_close_and_cannot_saturate(layer, inputs, expected):
    found = inputs @ (layer.weights * layer.scales) + layer.bias
    assert np.linalg.norm(found - expected) < 0.02 * np.linalg.norm(expected)
    np.testing.assert_allclose(found.mean(0), expected.mean(0))
    assert 255 * np.abs(layer.weights[::2].astype(int) + layer.weights[1::2]).max() < 2**15


@pytest.mark.parametrize("seed", range(3))
def test_a_quantized_layer_is_close_and_cannot_saturate(seed):
    rows, weight, bias = random_layer(seed)
    check_close_and_cannot_saturate(quantize(weight, bias, rows.mean(0)), rows, rows @ weight + bias)


@pytest.mark.parametrize("seed", range(3))
def test_smoothed_inputs_fill_eight_bits_with_room_to_spare(seed):
    rows, weight, bias = random_layer(seed)
    centred = rows - rows.mean(0)
    gain, layer = quantize_smoothed(weight, bias, Channels(rows.mean(0), np.abs(centred).max(0)))
    assert 90 < np.abs(centred * gain).max() < 120
    check_close_and_cannot_saturate(layer, centred * gain, rows @ weight + bias)


def test_each_row_of_a_table_keeps_its_own_precision():
    table = np.random.default_rng(0).normal(size=(4, 64)) * [[1e-4], [1], [1e3], [0]]
    levels, scales = quantize_rows(table)
    assert (np.abs(levels * scales - table).max(1) <= np.abs(table).max(1) / 250).all()
