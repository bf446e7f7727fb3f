"""Fit the learned term: a ridge-penalised logistic regression beside the model's own logit."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

import numpy as np

from conceptx_hub.toxicity.gradients import log_odds, sigmoid
from conceptx_hub.toxicity.learned import Learned, token_inputs
from conceptx_hub.toxicity.scoring.scorer import Reading

# A token's variance, beside the vector's 1, and what each squared unit of its texts' lean to one side adds to it.
_TOKEN_VARIANCE, _LEAN_VARIANCE = 1.0, 10.0
_PRIOR_ROWS = 10  # A token's lean starts from so many average rows.
_NEWTON_STEPS, _CONJUGATE_STEPS = 25, 40

Row = tuple[float, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Features:
    """What the model makes of some texts. Their tokens are one list: the text, id and input of each."""

    logits: np.ndarray  # [texts]
    vectors: np.ndarray  # [texts, width]
    owners: np.ndarray
    ids: np.ndarray
    inputs: np.ndarray

    @staticmethod
    def row(reading: Reading) -> Row:
        return reading.logits[0], reading.first_token.copy(), np.array(reading.ids, dtype=int)

    @classmethod
    def of(cls, rows: Iterable[Row], ignored_ids: Collection[int] = ()) -> "Features":
        logits, vectors, by_text = zip(*rows, strict=True)
        owners, ids = np.repeat(np.arange(len(by_text)), list(map(len, by_text))), np.concatenate(by_text)
        inputs = np.concatenate(list(map(token_inputs, by_text))) * ~np.isin(ids, list(ignored_ids))
        return cls(np.array(logits, dtype=float), np.array(vectors), owners, ids, inputs)

    def select(self, mask: np.ndarray) -> "Features":
        own = mask[self.owners]
        owners = (np.cumsum(mask) - 1)[self.owners[own]]
        return Features(self.logits[mask], self.vectors[mask], owners, self.ids[own], self.inputs[own])

    def sums(self, token_weights: np.ndarray) -> np.ndarray:
        weights = token_weights.take(self.ids, mode="clip") * (self.ids < len(token_weights))
        return np.bincount(self.owners, weights * self.inputs, len(self.logits))

    def terms(self, learned: Learned) -> np.ndarray:
        return self.vectors @ learned.direction + self.sums(learned.token_weights) + learned.bias


def _solve(product: Callable[[np.ndarray], np.ndarray], wanted: np.ndarray) -> np.ndarray:
    """Solve a positive definite system by conjugate gradients. The slim package has no SciPy."""
    found, residual = np.zeros_like(wanted), wanted
    step, size = residual, residual @ residual
    for _ in range(_CONJUGATE_STEPS):
        if size <= 1e-4 * (wanted @ wanted):
            break
        bent = product(step)
        length = size / (step @ bent)
        found, residual = found + length * step, residual - length * bent
        size, last = residual @ residual, size
        step = residual + size / last * step
    return found


def _token_variances(rows: Features, toxic: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Give more room to a token the more one-sided its texts are, so that a forum's own slang can decide a verdict."""
    texts, tokens = np.unique(np.stack([rows.owners, columns]), axis=1)
    share, count = toxic.mean(), np.bincount(tokens)
    own_share = (np.bincount(tokens, toxic[texts]) + _PRIOR_ROWS * share) / (count + _PRIOR_ROWS)
    return _TOKEN_VARIANCE + _LEAN_VARIANCE * (log_odds(own_share) - log_odds(share)) ** 2


def fit_term(rows: Features, toxic: np.ndarray, strength: float, *, slope: float, cut: float) -> Learned:
    """Return the term, where the log-odds of a removal are `slope` times the verdict's distance from `cut`.

    `strength` is the term's variance before any row is seen. The intercept is penalised too, so that a forum's own
    abuse is lifted to the cut, and not the cut lowered to it. It is left out of the term.
    """
    centre, own = rows.vectors.mean(0), slope * (rows.logits - cut)
    vector_scale = (strength / max(float(rows.vectors.var(0).sum()), 1e-12)) ** 0.5
    dense = np.column_stack([np.ones(len(own)), vector_scale * (rows.vectors - centre)])
    vocabulary, columns = np.unique(rows.ids, return_inverse=True)
    token_scale = (strength * _token_variances(rows, toxic, columns)) ** 0.5
    width, inputs = dense.shape[1], token_scale[columns] * rows.inputs

    def forward(weights: np.ndarray) -> np.ndarray:
        return dense @ weights[:width] + np.bincount(rows.owners, inputs * weights[width:][columns], len(own))

    def backward(errors: np.ndarray) -> np.ndarray:
        return np.r_[errors @ dense, np.bincount(columns, inputs * errors[rows.owners], len(vocabulary))]

    def loss(weights: np.ndarray) -> float:
        return np.logaddexp(0, np.where(toxic, -1, 1) * (own + forward(weights))).sum() + weights @ weights / 2

    def newton_step(weights: np.ndarray) -> np.ndarray:
        chances = sigmoid(own + forward(weights))
        curvature = chances * (1 - chances)
        return _solve(lambda one: backward(curvature * forward(one)) + one, backward(toxic - chances) - weights)

    weights = np.zeros(width + len(vocabulary))
    for _ in range(_NEWTON_STEPS):
        step, before = newton_step(weights), loss(weights)
        while loss(weights + step) > before:
            step /= 2
        weights += step
        if np.abs(step).max() < 1e-3:
            break
    direction, token_weights = vector_scale * weights[1:width] / slope, np.zeros(1 + vocabulary.max(initial=0))
    token_weights[vocabulary] = token_scale * weights[width:] / slope
    bias = np.array([-centre @ direction], np.float32)
    return Learned(direction.astype(np.float32), token_weights.astype(np.float32), bias, rows=np.zeros(0, np.int64))
