"""Recognise labelled rows that the model's own verdicts picked, and that so cannot stand for a forum's traffic."""

import numpy as np

BRING_A_SAMPLE = (
    "Bring a random sample of your comments, each with its verdict: those that the model passed and those that it "
    "flagged, the verdicts that you upheld as well as those that you overturned."
)
_NEARLY_ALL = 0.8


def mostly_overturned(toxic: np.ndarray, flagged: np.ndarray) -> bool:
    """Say whether the model does worse than chance, as it does on no forum that would run it."""
    false_alarms, caught = (flagged[rows].mean() if rows.any() else np.nan for rows in (~toxic, toxic))
    return bool(false_alarms > np.maximum(caught, 0.1) or (flagged != toxic).mean() > _NEARLY_ALL)


def one_sided(toxic: np.ndarray, flagged: np.ndarray) -> str | None:
    if mostly_overturned(toxic, flagged):
        wrong = (flagged != toxic).sum()
        return f"These rows seem to be mostly overturned verdicts: the model is wrong on {wrong:,} of {len(toxic):,}."
    if flagged[~toxic].sum() > _NEARLY_ALL * (~toxic).sum():
        return f"These rows seem to be a review queue: the model flags {flagged.sum():,} of {len(toxic):,}."
    return None
