import numpy as np
import pytest
from scipy.special import expit

from conceptx_hub.modelling.training.scale import fit_line


def test_the_line_that_made_the_shares_is_found():
    logits = np.random.default_rng(0).normal(0, 2, 5000)
    shares = np.where(np.arange(5000) % 5, expit(0.7 * logits - 1), np.nan)
    assert fit_line(logits, shares) == pytest.approx((0.7, -1), abs=0.03)


def test_no_rows_leave_the_scale_alone():
    assert fit_line(np.zeros(3), np.full(3, np.nan)) == pytest.approx((1, 0), abs=1e-4)
