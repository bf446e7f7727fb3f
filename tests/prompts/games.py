"""Toy games: functions from coalitions [rows, players] to values."""

from itertools import permutations

import numpy as np


def saturating(players, rng):
    weights = rng.normal(size=players)
    return lambda coalitions: np.tanh(coalitions @ weights)


def voting(players, rng):
    votes = rng.integers(1, 10, players)
    return lambda coalitions: (coalitions @ votes > votes.sum() / 2).astype(float)


def interacting(players, rng):
    teams = [(rng.choice(players, rng.integers(1, 5), replace=False), rng.normal()) for _ in range(2 * players)]
    return lambda coalitions: sum(worth * coalitions[:, team].all(axis=1) for team, worth in teams)


def jumpy(players, rng):
    """Additive, with a heavy-tailed jump at each coalition, as greedy responses have."""
    weights, jumps = rng.normal(size=players), rng.standard_t(3, 2**players)
    return lambda coalitions: coalitions @ weights + jumps[coalitions @ 2 ** np.arange(players)]


GAMES = [saturating, voting, interacting, jumpy]


def brute_force(game, players):
    """Average what each player adds, over every order of arrival."""
    gains = []
    for order in permutations(range(players)):
        arrival = np.argsort(order)
        gains.append(np.diff(game(arrival < np.arange(players + 1)[:, None]))[arrival])
    return np.mean(gains, axis=0)
