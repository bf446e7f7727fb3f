"""Choose the toxicity from which a flagged text is removed unseen, so that few of those removed are harmless.

A threshold is promised when its rows are ten times likelier under some lower share of wrong removals than under the
accepted one. As the threshold falls, that ratio is a supermartingale wherever the true share is too high. So by Ville's
inequality, one sample in ten at most promises any such threshold, although every threshold is tried.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from conceptx_hub.adapting.verdicts import Verdicts
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.policy import THRESHOLD_STEPS, Policy
from conceptx_hub.toxicity.rules import removal_scores

NEVER = 1.0
CONFIDENCE = 0.9
_WRONG_REMOVALS = 0.05
_LOWER_SHARES = np.array([0.05, 0.25, 0.5, 0.75])  # Of the accepted one. The ratio is their mean.
_CLEARLY = 0.05  # A one-sided p-value.


def accepted_wrong_removals(policy: Policy | None) -> float:
    """Return the rate that a policy was calibrated for, or the usual one."""
    return (policy or Policy()).accepted("wrong_removals", _WRONG_REMOVALS)


def _shows_rate(removed: np.ndarray, wrong: np.ndarray, accepted: float) -> np.ndarray:
    for_right = np.log1p(-accepted * _LOWER_SHARES) - np.log1p(-accepted)
    log_ratios = np.outer(wrong, np.log(_LOWER_SHARES)) + np.outer(removed - wrong, for_right)
    return np.logaddexp.reduce(log_ratios, axis=1) >= np.log(len(_LOWER_SHARES) / (1 - CONFIDENCE))


def fewest_removals(accepted: float) -> int:
    """Return how many removals it takes to promise a rate, if none of them is wrong."""
    removed = np.unique(np.ceil(np.linspace(0, 5 / accepted, 5000)))
    return int(removed[_shows_rate(removed, 0 * removed, accepted)][0])


def clearly_over(wrong: np.ndarray, share: float) -> bool:
    """Say whether more of some removals are wrong than a true `share` would explain: an exact binomial test."""
    rows = len(wrong)
    if not wrong.sum() > share * rows:
        return False
    counts = np.arange(wrong.sum(), rows + 1)
    ways = np.array([math.lgamma(rows + 1) - math.lgamma(one + 1) - math.lgamma(rows - one + 1) for one in counts])
    return bool(np.exp(ways + counts * np.log(share) + (rows - counts) * np.log1p(-share)).sum() < _CLEARLY)


@dataclass(frozen=True)
class Removals:
    """What each threshold would remove from some labelled rows, the highest threshold first."""

    thresholds: np.ndarray
    removed: np.ndarray
    wrong: np.ndarray

    @classmethod
    def of(cls, manifest: Manifest, verdicts: Verdicts, toxic: np.ndarray) -> "Removals":
        """Try every threshold from the manifest's `remove_threshold` up."""
        assert manifest.remove_threshold is not None
        removable = verdicts.actions(manifest) == "remove"
        every = removal_scores(verdicts.probabilities, manifest)
        scores, harmless = (np.sort(every[rows]) for rows in (removable, removable & ~toxic))
        steps = np.minimum(np.floor(scores * THRESHOLD_STEPS), THRESHOLD_STEPS - 1) / THRESHOLD_STEPS
        thresholds = np.unique(np.maximum(steps, manifest.remove_threshold))[::-1]
        return cls(thresholds, *(len(one) - np.searchsorted(one, thresholds) for one in (scores, harmless)))

    def promised(self, accepted: float) -> float:
        """Return the lowest threshold whose share of wrong removals is shown to be at most `accepted`."""
        return float(self.thresholds[_shows_rate(self.removed, self.wrong, accepted)].min(initial=NEVER))

    def keeping(self, share: float, least: float) -> float:
        """Return `least`, or the next threshold at which at most `share` of these removals are wrong. No promise."""
        holds = self.wrong <= share * self.removed + 1e-9
        return least if holds[-1:].all() else float(self.thresholds[holds].min(initial=NEVER))

    def times_as_many(self, accepted: float) -> float | None:
        """Return how many times these rows it would take to promise the rate, if more of the same could."""
        growth = np.geomspace(1, 1000, 146)
        enough = (times for times in growth if _shows_rate(times * self.removed, times * self.wrong, accepted).any())
        return next(enough, None)


def typed_remove_threshold(policy: Policy) -> float | None:
    """Return a policy's `remove_threshold`, unless it is the one that calibrating chose."""
    return None if policy.remove_threshold == policy.calibration.get("remove_threshold") else policy.remove_threshold


def with_remove_threshold(policy: Policy, removals: Removals, accepted: float, typed: float | None) -> Policy:
    """Give a calibrated policy the user's own `remove_threshold`, or else the one that the rows promise."""
    assert policy.threshold is not None
    chosen = removals.promised(accepted) if typed is None else None
    record = {"accepted_wrong_removals": accepted, "remove_threshold": chosen}
    least = chosen if typed is None else max(typed, policy.threshold)
    return replace(policy, remove_threshold=least, calibration=policy.calibration | record)
