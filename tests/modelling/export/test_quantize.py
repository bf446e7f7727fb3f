import numpy as np
import pytest

from conceptx_hub.modelling.export.quantize import Channels, quantize, quantize_rows, quantize_smoothed


def random_layer(seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(50, 64)) * rng.lognormal(size=64) + rng.normal(size=64)
    return rows, rng.normal(size=(64, 200)), rng.normal(size=200)


def channels_of(rows):
    return Channels(rows.mean(0), np.abs(rows - rows.mean(0)).max(0), np.cov(rows.T))


def error(layer, inputs, expected):
    return np.linalg.norm(inputs @ (layer.weights * layer.scales) + layer.bias - expected)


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
@pytest.mark.parametrize("repeats", [0, 8])
def test_smoothed_inputs_fill_eight_bits_with_room_to_spare(seed, repeats):
    rows, weight, bias = random_layer(seed)
    centred = rows - rows.mean(0)
    gain, repeated, layer = quantize_smoothed(weight, bias, channels_of(rows), repeats)
    assert 90 < np.abs(centred * gain).max() < 120
    check_close_and_cannot_saturate(layer, (centred * gain)[:, [*range(64), *repeated]], rows @ weight + bias)


def test_feedback_errs_less_than_plain_rounding_on_unseen_rows_and_cannot_saturate():
    rng = np.random.default_rng(0)
    sample, unseen = rng.normal(size=(2, 300, 16)) @ rng.normal(size=(16, 64)) + rng.normal(size=(2, 300, 64))
    # Every two neighbours are at the limit, so feedback would push many past it.
    weight, bias = np.repeat(rng.choice([-1.0, 1.0], (32, 200)), 2, 0) * rng.uniform(0.97, 1, (64, 200)), np.zeros(200)
    plain, fed_back = (quantize(weight, bias, sample.mean(0), given) for given in (None, np.cov(sample.T)))
    assert error(fed_back, unseen, unseen @ weight) < 0.8 * error(plain, unseen, unseen @ weight)
    check_close_and_cannot_saturate(fed_back, sample, sample @ weight)


def test_repeating_a_huge_channel_leaves_the_others_weights_more_levels():
    rng = np.random.default_rng(0)
    rows, weight = rng.normal(size=(300, 64)), rng.normal(size=(64, 200))
    rows[0, 5] = 60
    errors = []
    for repeats in (0, 8):
        gain, repeated, layer = quantize_smoothed(weight, np.zeros(200), channels_of(rows), repeats)
        errors.append(error(layer, ((rows - rows.mean(0)) * gain)[:, [*range(64), *repeated]], rows @ weight))
    assert errors[1] < 0.6 * errors[0]


def test_each_row_of_a_table_keeps_its_own_precision():
    table = np.random.default_rng(0).normal(size=(4, 64)) * [[1e-4], [1], [1e3], [0]]
    levels, scales = quantize_rows(table)
    assert (np.abs(levels * scales - table).max(1) <= np.abs(table).max(1) / 250).all()
