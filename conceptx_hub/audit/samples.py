"""Which labelled rows can judge or change a model, and whether they can stand for a forum's traffic."""

import numpy as np

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.display import counted
from conceptx_hub.errors import ConceptXError
from conceptx_hub.modelling.evaluation.metrics import rate
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.scoring.preparation import english_only

BRING_A_SAMPLE = (
    "Bring a random sample of your comments, each with its verdict: those that the model passed and those that it "
    "flagged, the verdicts that you upheld as well as those that you overturned."
)
FEWEST_UNSEEN_ROWS = 30
_EVEN = "exactly 0.5, which is neither toxic nor harmless"
_NEARLY_ALL = 0.8
_MOST_FALSE_ALARMS = 0.3  # No forum runs a model that flags more of its harmless comments.


def usable_rows(corpus: Corpus, *models: Manifest, name: str = "") -> tuple[Corpus, list[str]]:
    """Return the rows that can judge these models, and what to say about the others.

    Rows that a model has learned from are left out too, unless too few would be left.
    """
    corpus = corpus.scorable()
    if not corpus.decided.any():
        raise ConceptXError(f"Every label in '{name}' is {_EVEN}." if name else f"Every label is {_EVEN}.")
    even = int((~corpus.decided).sum())
    notes = [f"Left out {counted(even)} on which the raters split evenly."] * bool(even)
    corpus = corpus.leave_out(~corpus.decided, f"a label of {_EVEN}")
    seen = np.zeros(len(corpus), dtype=bool)
    for model in models:
        seen |= model.learned.was_fitted_on(corpus.texts) if model.learned else False
    if not seen.any():
        return corpus, notes
    if (~seen).sum() < FEWEST_UNSEEN_ROWS:
        learned = f"a model has learned from {seen.sum():,} of these {len(seen):,} rows"
        return corpus, [*notes, f"Warning: {learned}, so the figures flatter it. Use other rows."]
    return corpus.select(~seen), [*notes, f"Left out {counted(int(seen.sum()))} that a model has learned from."]


def enough_rows(toxic: np.ndarray, rows: int, of_each: int) -> bool:
    return bool(len(toxic) >= rows and min(toxic.sum(), (~toxic).sum()) >= of_each)


def require_enough_rows(toxic: np.ndarray, rows: int, of_each: int, advice: str = BRING_A_SAMPLE) -> None:
    if not enough_rows(toxic, rows, of_each):
        raise ConceptXError(
            f"Too few rows: this takes {rows}, with {of_each} toxic and {of_each} harmless, and there are "
            f"{toxic.sum():,} toxic and {(~toxic).sum():,} harmless. {advice}"
        )


def mostly_overturned(toxic: np.ndarray, flagged: np.ndarray) -> bool:
    """Say whether the model does worse than chance, as it does on no forum that would run it."""
    false_alarms, caught = (flagged[rows].mean() if rows.any() else np.nan for rows in (~toxic, toxic))
    return bool(false_alarms > np.maximum(caught, 0.1) or (flagged != toxic).mean() > _NEARLY_ALL)


def one_sided(toxic: np.ndarray, flagged: np.ndarray) -> str | None:
    """Describe rows that seem to have been picked by the model's own verdicts."""
    if mostly_overturned(toxic, flagged):
        wrong = (flagged != toxic).sum()
        return f"These rows seem to be mostly overturned verdicts: the model is wrong on {wrong:,} of {len(toxic):,}."
    if flagged[~toxic].sum() > _NEARLY_ALL * (~toxic).sum():
        return f"These rows seem to be a review queue: the model flags {flagged.sum():,} of {len(toxic):,}."
    return None


def require_both_sides(toxic: np.ndarray, flagged: np.ndarray) -> None:
    if problem := one_sided(toxic, flagged):
        raise ConceptXError(f"{problem} Alone, they would spoil the verdicts that it gets right. {BRING_A_SAMPLE}")


def sample_cautions(toxic: np.ndarray, flagged: np.ndarray, promised: object = None) -> list[str]:
    """Warn if rows cannot be a random sample. `promised` is the false-alarm rate that the rule was calibrated for."""
    problem, false_alarms = one_sided(toxic, flagged), flagged[~toxic]
    most = min(2 * promised, _MOST_FALSE_ALARMS) if isinstance(promised, float) else _MOST_FALSE_ALARMS
    if not problem and (rate(false_alarms)["low"] or 0) > most:
        problem = f"Your present rule flags {false_alarms.mean():.0%} of these harmless rows, far more than is usual."
    if not problem:
        return []
    return [f"Warning: {problem} If they are not a random sample, these figures will not hold for your traffic."]


def language_cautions(foreign: np.ndarray, *models: Manifest) -> list[str]:
    """Say what becomes of the rows that a model cannot read. They count like any others, as they are served."""
    if not foreign.any():
        return []
    unread = f"{foreign.sum():,} of these rows seem to be in a language that a model does not read"
    advice = " For other languages than English, use multilingual." * any(map(english_only, models))
    return [f"{unread}. They count here, and go to review whatever their score.{advice}"]
