import numpy as np
import pytest

from conceptx_hub.prompts.shapley import (
    all_coalitions,
    estimate_values,
    exact_values,
    sample_coalitions,
    shares,
    smallest_budget,
)
from tests.prompts.games import GAMES, brute_force


@pytest.mark.parametrize("players", [1, 2, 5])
def test_exact_values_equal_brute_force(players):
    table = np.random.default_rng(players).normal(size=2**players)

    def game(coalitions):
        return table[coalitions @ 2 ** np.arange(players)]

    coalitions = all_coalitions(players)
    np.testing.assert_allclose(exact_values(coalitions, game(coalitions)).values, brute_force(game, players))


def test_samples_are_distinct_paired_and_within_budget():
    rng = np.random.default_rng(0)
    for players in (4, 5, 6, 9, 20, 70):
        lowest, highest = smallest_budget(players), min(2**players - 1, 300)
        for budget in (lowest, highest, *rng.integers(lowest, highest + 1, 3).tolist()):
            coalitions = sample_coalitions(players, budget, rng)
            assert budget - 1 <= len(np.unique(coalitions, axis=0)) == len(coalitions) <= budget
            assert coalitions[0].all()
            assert (coalitions[::2] != coalitions[1::2]).all()


def test_estimates_are_exact_for_pairwise_interactions_and_a_spike_at_the_full_coalition():
    rng = np.random.default_rng(0)
    pairs = rng.normal(size=(12, 12))
    coalitions = sample_coalitions(12, 40, rng)
    estimate = estimate_values(coalitions, (coalitions @ pairs * coalitions).sum(1) + 6 * coalitions.all(1))
    np.testing.assert_allclose(estimate.values, (pairs.sum(0) + pairs.sum(1)) / 2 + 0.5)
    np.testing.assert_allclose(estimate.high, estimate.low, atol=1e-8)


@pytest.mark.parametrize("make", GAMES)
@pytest.mark.parametrize(("players", "budget"), [(7, 64), (10, 48)])
def test_intervals_cover_about_as_often_as_they_claim(make, players, budget):
    rng, everyone, covered = np.random.default_rng(7), all_coalitions(players), []
    for _ in range(150):
        game = make(players, rng)
        truth = exact_values(everyone, game(everyone)).values
        coalitions = sample_coalitions(players, budget, rng)
        estimate = estimate_values(coalitions, game(coalitions))
        assert estimate.values.sum() == pytest.approx(truth.sum())
        covered.append((estimate.low - 1e-9 <= truth) & (truth <= estimate.high + 1e-9))
    assert 0.90 <= np.mean(covered) <= 0.985


def test_shares_shift_and_scale():
    np.testing.assert_allclose(shares(np.array([-1.0, 0.0, 2.0])), [0, 0.25, 0.75])
    np.testing.assert_allclose(shares(np.array([0.3, 0.3])), [0.5, 0.5])
