"""Choose, by cross-validation, how strongly to learn and where the new verdict changes sides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from conceptx_hub.adapting.false_alarms import ScoredRows
from conceptx_hub.adapting.learning.regression import Features, fit_term
from conceptx_hub.toxicity.gradients import log_odds, sigmoid
from conceptx_hub.toxicity.learned import Learned
from conceptx_hub.toxicity.rules import excused, flagged_by_kind

FOLDS = 5
_STRENGTHS = (0.02, 0.06, 0.2, 0.6)
# The term's spread, on sentences from elsewhere and on the forum's, as a share of the verdict's on the first.
# What a model forgets grows with it; on validation rows this much cost about 0.01 of AUC at most.
_MOST_DRIFT, _MOST_DRIFT_HERE = 0.15, 0.9
_SHARPNESS = 2.3  # A forum's yes and no are sharper than a share of raters: log-odds for one spread of the verdict.
_SHIFTS = np.linspace(-4, 4, 401)
_SMOOTHING = 0.1  # Rows this near the threshold, in log-odds, count in part, so that no lucky gap is chosen.
_CALM_LOST = 0.02  # The share of the harmless built-in sentences that a shift may take across the threshold.
_FEWEST_SWEARING_ROWS = 3


@dataclass(frozen=True)
class Elsewhere:
    """A group of built-in sentences."""

    features: Features
    wanted: np.ndarray  # 1 for those that any forum would flag, and -1 for those that none would.
    abuse_lost: float  # The share of the former that a shift may take across the threshold.


@dataclass(frozen=True)
class Tuned:
    learned: Learned
    strength: float
    allows_swearing: bool


def folds_of(toxic: np.ndarray, seed: int = 0) -> np.ndarray:
    """Deal each class evenly into the folds."""
    shuffled = np.random.default_rng(seed).permutation(len(toxic))
    return np.argsort(shuffled[np.argsort(toxic[shuffled], kind="stable")]) % FOLDS


def _bounded_term(
    rows: Features, toxic: np.ndarray, strength: float, elsewhere: Sequence[Elsewhere], cut: float
) -> Learned:
    spread = elsewhere[0].features.logits.std()
    term = fit_term(rows, toxic, strength, slope=_SHARPNESS / spread, cut=cut)
    # Together, so that one language cannot be moved as a whole against another.
    outside = np.concatenate([group.features.terms(term) for group in elsewhere])
    limits = ((outside, _MOST_DRIFT), (rows.terms(term), _MOST_DRIFT_HERE))
    kept = min(1.0, *(float(most * spread / (terms.std() + 1e-12)) for terms, most in limits))
    return Learned(kept * term.direction, kept * term.token_weights, kept * term.bias, term.rows)


def _held_out_terms(
    rows: Features, toxic: np.ndarray, strength: float, elsewhere: Sequence[Elsewhere], cut: float
) -> np.ndarray:
    terms, folds = np.zeros(len(toxic)), folds_of(toxic, seed=1)
    for held in (folds == fold for fold in range(FOLDS)):
        terms[held] = rows.select(held).terms(_bounded_term(rows.select(~held), toxic[~held], strength, elsewhere, cut))
    return terms


def _log_loss(logits: np.ndarray, toxic: np.ndarray) -> float:
    """Return the loss at about the best slope and cut. Unlike AUC, it prefers a wide gap between the classes."""
    cuts, signs = np.linspace(logits.min(), logits.max(), 40), np.where(toxic, -1, 1)
    return min(np.logaddexp(0, signs * slope * (logits - cut)).mean() for slope in (0.5, 1, 1.5, 2, 3) for cut in cuts)


def _counts(rows: ScoredRows, terms: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Return the false alarms and the catches at each shift of the logit: [2, shifts]."""
    probabilities, manifest = rows.verdicts.probabilities, rows.manifest
    anyway, passes = flagged_by_kind(probabilities, manifest) | rows.verdicts.blocked, excused(probabilities, manifest)
    margins = log_odds(probabilities[:, 0]) + terms - log_odds(manifest.thresholds[0])
    flags = (np.where(anyway, 1, ~passes * sigmoid((margins + shift) / _SMOOTHING)) for shift in shifts)
    return np.array([(one @ ~rows.toxic, one @ rows.toxic) for one in flags]).T


def _safe_shifts(term: Learned, elsewhere: Sequence[Elsewhere], cut: float) -> np.ndarray:
    """Return the shifts that leave the sentences which the model got right on their side of the threshold."""
    lowest, highest = -np.inf, np.inf
    for group in elsewhere:
        margins = group.features.logits - cut
        moved = margins + group.features.terms(term)
        calm, abuse = (moved[(group.wanted == side) & (side * margins > 0)] for side in (-1, 1))
        highest = min(highest, -np.quantile(calm, 1 - _CALM_LOST) if len(calm) else np.inf)
        lowest = max(lowest, -np.quantile(abuse, group.abuse_lost) if len(abuse) else -np.inf)
    return np.unique(np.clip(_SHIFTS, min(lowest, highest), highest))


def _best_shift(now: ScoredRows, new: ScoredRows, terms: np.ndarray, shifts: np.ndarray) -> float:
    """Return the shift with the fewest mistakes, of those that add no false alarms and lose no catches.

    The share of toxic rows in a sample says little about traffic, so it may not decide a trade between the two.
    """
    (most,), (fewest,) = _counts(now, np.zeros_like(terms), np.zeros(1))
    false_alarms, caught = _counts(new, terms, shifts)
    quiet = false_alarms <= max(most, false_alarms.min()) + 0.5
    if (gains := quiet & (caught >= fewest - 0.5)).any():
        return float(shifts[np.argmin(np.where(gains, false_alarms - caught + 0.01 * np.abs(shifts), np.inf))])
    return float(shifts[quiet].max())


def removes_swearing(rows: ScoredRows) -> bool:
    """Say whether the moderators mostly remove the comments that pass only because they swear at nobody."""
    toxic = rows.toxic[excused(rows.verdicts.probabilities, rows.manifest)]
    return bool(toxic.sum() >= max(_FEWEST_SWEARING_ROWS, 2 * (~toxic).sum()))


def tune(rows: Features, now: ScoredRows, elsewhere: Sequence[Elsewhere], *, may_flag_swearing: bool) -> Tuned:
    """Fit a term to the rows. `now` holds their labels, and what the model makes of them before it learns.

    The first group from `elsewhere` gives the verdict's spread.
    """
    toxic, cut = now.toxic, float(log_odds(now.manifest.thresholds[0]))
    held_out = {strength: _held_out_terms(rows, toxic, strength, elsewhere, cut) for strength in _STRENGTHS}
    strength = min(held_out, key=lambda one: _log_loss(rows.logits + held_out[one], toxic))
    allows = now.manifest.allows_swearing and not (may_flag_swearing and removes_swearing(now))
    new = replace(now, manifest=replace(now.manifest, allows_swearing=allows))
    term = _bounded_term(rows, toxic, strength, elsewhere, cut)
    shifts = _safe_shifts(term, elsewhere, cut)
    shift = _best_shift(now, new, held_out[strength], shifts)
    return Tuned(replace(term, bias=term.bias + shift), strength, allows)
