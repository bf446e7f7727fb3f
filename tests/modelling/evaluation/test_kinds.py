import numpy as np
import pytest

from benchmarks.quality import right_kinds
from conceptx_hub.modelling.evaluation.kinds import mean_correlation, top_kind

# Insult, threat and obscene: three insults, a threat, and a row with no kind.
SHARES = np.array([[0.8, 0, 0], [0.9, 0, 0], [0.6, np.nan, 0.3], [0.4, 0.7, 0], [0.1, 0, 0]])


def test_always_answering_the_commonest_kind_scores_as_chance():
    assert top_kind(np.tile([1.0, 0, 0], (5, 1)), SHARES)["value"] == 0.5
    assert top_kind(np.nan_to_num(SHARES), SHARES)["value"] == 1


def test_only_an_excused_kind_may_be_named_beside_the_right_one():
    present = np.array([[1, 0, 0], [1, 0, 1], [0, 0, 0], [1, 1, 0], [1, 1, 1]], dtype=bool)
    assert right_kinds(present, SHARES, np.array([True, False, False]))["value"] == (1 / 2 + 1) / 2


def test_the_correlation_is_numpys_on_the_known_rows():
    rng = np.random.default_rng(0)
    found = rng.random((50, 2))
    shares = found + rng.normal(0, 0.3, found.shape)
    shares[:10, 1] = np.nan
    each = [np.corrcoef(found[first:, at], shares[first:, at])[0, 1] for at, first in enumerate((0, 10))]
    assert mean_correlation(found, shares)["value"] == pytest.approx(np.mean(each), abs=1e-4)
