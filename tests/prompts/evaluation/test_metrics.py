from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from conceptx_hub.prompts.evaluation.metrics import chance_in_top, dropped_words, mean_rank, summarise


@pytest.mark.parametrize("key", range(5))
def test_ties_count_as_the_mean_over_every_way_to_break_them(key):
    scores = np.array([0.5, -np.inf, 0.5, 0.9, -np.inf])
    ranks = np.array([sorted(order, key=lambda at: -scores[at]).index(key) + 1 for order in permutations(range(5))])
    assert mean_rank(scores, key) == pytest.approx(ranks.mean())
    assert chance_in_top(scores, key, 2) == pytest.approx((ranks <= 2).mean())


def test_the_lowest_scores_are_dropped_first():
    scores, order = np.array([0.1, 0.9, -np.inf, 0.5]), np.arange(4)
    assert [dropped_words(scores, share, order) for share in (0, 0.5, 1)] == [[0, 1, 2, 3], [0, 2], []]


def test_intervals_are_scipys():
    wilson = summarise([1.0] * 17 + [0.0] * 3, proportion=True)
    assert (wilson["low"], wilson["high"]) == pytest.approx(stats.binomtest(17, 20).proportion_ci(method="wilson"))
    values = [0.2, 0.5, 0.1, 0.9]
    student = summarise(values)
    assert (student["low"], student["high"]) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
