import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import f1_score, roc_auc_score

from conceptx_hub.modelling.evaluation import metrics


@pytest.mark.parametrize("seed", range(4))
def test_weighted_statistics_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    truth, scores, weights = rng.random((60, 3)) < 0.4, rng.random((60, 3)).round(1), rng.integers(3, size=60)
    flags, one = scores > 0.5, truth[:, 0]
    for statistic, expected in (
        (metrics.auc(one, scores[:, 0]), roc_auc_score(one, scores[:, 0], sample_weight=weights)),
        (metrics.f1(truth, flags), f1_score(truth, flags, average="macro", sample_weight=weights)),
        (metrics.macro_f1(one, flags[:, 0]), f1_score(one, flags[:, 0], average="macro", sample_weight=weights)),
    ):
        assert statistic(weights[None] * 1.0)[0] == pytest.approx(expected)


def test_bootstrap_intervals_cover_the_truth_about_as_often_as_they_claim():
    rng = np.random.default_rng(0)
    estimates = [metrics.estimate(metrics.mean(rng.normal(size=80)), 80) for _ in range(200)]
    assert 0.9 <= np.mean([one["low"] <= 0 <= one["high"] for one in estimates]) <= 0.98


@pytest.mark.parametrize("hits", [0, 7, 20])
def test_rates_have_wilsons_interval(hits):
    found = metrics.rate(np.arange(20) < hits)
    assert (found["low"], found["high"]) == pytest.approx(binomtest(hits, 20).proportion_ci(method="wilson"), abs=1e-3)


def test_one_class_has_no_auc():
    assert metrics.estimate(metrics.auc(np.ones(3, bool), np.arange(3)), 3)["value"] is None
