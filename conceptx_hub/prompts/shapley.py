"""Shapley values of a game, exact or estimated with intervals. A coalition is a row of booleans, one per player."""

from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np
from scipy.special import stdtrit

CONFIDENCE = 0.95
# In cosine similarity. Rewording a response moves it about this far.
SMALLEST_EFFECT = 0.02
FALSE_ALARMS = 0.05


@dataclass(frozen=True)
class Estimate:
    """One value and one interval for each player."""

    values: np.ndarray
    low: np.ndarray
    high: np.ndarray


def smallest_budget(players: int) -> int:
    """Return the fewest coalitions that give every player a value and an interval."""
    return min(2**players, 2 * players + 6)


def all_coalitions(players: int) -> np.ndarray:
    """Return [2**players, players], from the full coalition down to the empty one."""
    return (np.arange(2**players)[:, None] >> np.arange(players)) & 1 == 0


def _marginal_weights(coalitions: np.ndarray) -> np.ndarray:
    """Return the weight of each coalition's value in each player's Shapley value [coalitions, players]."""
    players = coalitions.shape[1]
    joining = np.array([1 / (players * comb(players - 1, size)) for size in range(players)] + [0.0])
    sizes = coalitions.sum(axis=1, keepdims=True)
    return np.where(coalitions, joining[sizes - 1], -joining[sizes])


def exact_values(coalitions: np.ndarray, values: np.ndarray) -> Estimate:
    """Apply Shapley's formula to the values of every coalition."""
    shapley = (values - values[0]) @ _marginal_weights(coalitions)
    return Estimate(shapley, shapley, shapley)


def _pairs_of_size(players: int, size: int) -> int:
    """Count the ways to split the players into `size` of them and the rest."""
    return comb(players, size) // (2 if 2 * size == players else 1)


def _size_mass(players: int, size: int) -> float:
    """Return the Shapley kernel's total weight on those splits."""
    return (1 if 2 * size == players else 2) / (size * (players - size))


def _allocate(players: int, pairs: int) -> dict[int, int]:
    """Share the pairs out over sizes by Neyman's rule, for values that are equally noisy at every size."""
    counts = dict.fromkeys(range(1, players // 2 + 1), 0)
    room = {size: _pairs_of_size(players, size) for size in counts}
    wanted = {size: _size_mass(players, size) * (size * (players - size)) ** 0.5 for size in counts}
    for _ in range(pairs):
        open_sizes = (size for size in counts if counts[size] < room[size])
        counts[max(open_sizes, key=lambda size: wanted[size] / (counts[size] + 1e-9))] += 1
    return counts


def _draw(players: int, size: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw different splits of one size, in which each player is on the small side about equally often."""
    halves = 2 * size == players
    chosen: dict[tuple[int, ...], None] = {}
    if _pairs_of_size(players, size) <= 2 * count:
        every = [members for members in combinations(range(players), size) if not halves or 0 in members]
        chosen = dict.fromkeys(every[at] for at in rng.permutation(len(every))[:count])
    while len(chosen) < count:
        order = rng.permutation(players).tolist()
        for start in range(0, players - size + 1, size):
            members = tuple(sorted(order[start : start + size]))
            if not halves or 0 in members:
                chosen[members] = None
    rows = np.zeros((count, players), dtype=bool)
    for row, members in zip(rows, chosen, strict=False):
        row[list(members)] = True
    return rows


def sample_coalitions(players: int, budget: int, rng: np.random.Generator) -> np.ndarray:
    """Return at most `budget` coalitions: the full one, the empty one, then pairs of a coalition and its complement."""
    if not smallest_budget(players) <= budget < 2**players:
        raise ValueError(f"A budget of {budget} is not one to sample {players} players with.")
    counts = _allocate(players, budget // 2 - 1)
    while True:
        drawn = np.concatenate([_draw(players, size, count, rng) for size, count in counts.items()])
        if np.linalg.matrix_rank(2.0 * drawn - 1) == players:
            firsts = np.vstack([np.ones(players, dtype=bool), drawn])
            return np.stack([firsts, ~firsts], axis=1).reshape(-1, players)


def estimate_values(coalitions: np.ndarray, values: np.ndarray) -> Estimate:
    """Estimate Shapley values from the coalitions of `sample_coalitions`.

    This is KernelSHAP's weighted regression, on the difference within each pair. Differences cancel every two-player
    interaction, and the total is shared out after the fit, so that an odd value of the full coalition adds no noise.
    """
    players = coalitions.shape[1]
    drawn, differences = coalitions[2::2], values[2::2] - values[3::2]
    sizes = drawn.sum(axis=1)
    counts = np.bincount(sizes)[sizes]
    weights = np.array([_size_mass(players, size) for size in sizes.tolist()]) / counts

    signs = 2.0 * drawn - 1
    solver = np.linalg.solve(signs.T * weights @ signs, signs.T * weights)  # [players, pairs]
    influence = solver - solver.mean(axis=0)
    shapley = influence @ differences + (values[0] - values[1]) / players

    margin = _margin(drawn, differences, influence, np.eye(len(drawn)) - signs @ solver)
    return Estimate(shapley, shapley - margin, shapley + margin)


def _margin(
    drawn: np.ndarray, differences: np.ndarray, influence: np.ndarray, residual_maker: np.ndarray
) -> np.ndarray:
    """Return each player's 95% half-width.

    The estimate and the exact value are both weighted sums over pairs, and they agree on an additive game. So the
    error is the sum, over all pairs, of the gap between the two weights times the part that is not additive. That part
    is taken as noise, whose variance at each size is read from the residuals.
    """
    pairs, players = drawn.shape
    sizes = drawn.sum(axis=1)
    squares = np.bincount(sizes, (residual_maker @ differences) ** 2, players // 2 + 1)
    freedom = np.bincount(sizes, np.sum(residual_maker**2, axis=1), players // 2 + 1)
    # A size with few pairs borrows two pairs' worth of the overall variance.
    noise = (squares + 2 * squares.sum() / freedom.sum()) / (freedom + 2)

    if_none_drawn = 0.0
    for size in range(1, players // 2 + 1):
        weight = 1 / comb(players - 1, size - 1) + 1 / comb(players - 1, size)
        if_none_drawn += noise[size] * weight / (2 if 2 * size == players else 1) / players**2
    exact = _marginal_weights(drawn).T
    variance = if_none_drawn + ((influence - exact) ** 2 - exact**2) @ noise[sizes]
    return stdtrit(pairs - players, (1 + CONFIDENCE) / 2) * np.sqrt(np.maximum(variance, 0))


def shares(values: np.ndarray) -> np.ndarray:
    """Scale as the original method does: shift the lowest value to 0, and make the sum 1."""
    shifted = values - values.min()
    return shifted / shifted.sum() if shifted.sum() > 1e-12 else np.full(len(values), 1 / len(values))


def stands_out(coalitions: np.ndarray, values: np.ndarray, player: int) -> bool:
    """Say whether keeping a player raises the value by more than the best of so many would by chance.

    This is a one-sided t-test in an additive fit, corrected for the number of players. The residuals are the noise.
    """
    design = np.column_stack([coalitions, np.ones(len(coalitions))])
    solver = np.linalg.pinv(design)
    effects = solver @ values
    freedom = len(values) - np.linalg.matrix_rank(design)
    # With so few coalitions, noise cannot be told from a real interaction, and only the size counts.
    if freedom < 3:
        return bool(effects[player] >= SMALLEST_EFFECT)
    error = np.linalg.norm(values - design @ effects) / np.sqrt(freedom) * np.linalg.norm(solver[player])
    margin = stdtrit(freedom, 1 - FALSE_ALARMS / coalitions.shape[1]) * error
    return bool(effects[player] >= max(SMALLEST_EFFECT, margin))
