import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptx_hub.modelling.training.rows import Rows, draw


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(0, 4), min_size=1, max_size=40), st.integers(0, 99))
def test_an_epoch_reads_each_row_as_often_as_its_weight_says(weights, seed):
    weights = np.array(weights)
    order = draw(weights, np.random.default_rng(seed))
    assert len(order) == round(weights.sum())
    counts = np.bincount(order, minlength=len(weights))
    assert (counts[weights == 0] == 0).all()
    assert (abs(counts - weights) < 2).all()


def test_light_rows_differ_between_epochs_and_span_the_whole_set():
    weights = np.full(200_000, 0.25, np.float32)
    epochs = [draw(weights, np.random.default_rng([0, epoch])) for epoch in range(4)]
    assert all(len(set(order)) == 50_000 and order.max() > 199_000 for order in epochs)
    assert len(set(np.concatenate(epochs))) > 90_000


def test_spooled_rows_come_back_as_they_went_in():
    rows = Rows()
    rows.add("a\0b é 😀", [0.2, np.nan], 1.5)
    rows.add("'; DROP TABLE rows", [1.0, 0.0], 0.0)
    texts, labels = rows.take([1, 0])
    assert texts == ["'; DROP TABLE rows", "a\0b é 😀"]
    np.testing.assert_array_equal(labels, [[1, 0], [0.2, np.nan]])
    assert rows.weights.tolist() == [1.5, 0]
