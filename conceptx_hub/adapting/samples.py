"""Tell whether labelled rows can stand for a forum's traffic."""

import numpy as np

from conceptx_hub.audit.one_sided import BRING_A_SAMPLE, one_sided
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.display import counted
from conceptx_hub.errors import ConceptXError
from conceptx_hub.modelling.evaluation.metrics import rate
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.scoring.preparation import english_only

_MOST_FALSE_ALARMS = 0.3  # No forum runs a model that flags more of its harmless comments.
FEWEST_UNSEEN_ROWS = 30


def require_both_sides(toxic: np.ndarray, flagged: np.ndarray) -> None:
    """Refuse to fit anything to rows that were picked by the model's own verdicts."""
    if problem := one_sided(toxic, flagged):
        raise ConceptXError(f"{problem} Alone, they would spoil the verdicts that it gets right. {BRING_A_SAMPLE}")


def require_enough_rows(toxic: np.ndarray, fewest: tuple[int, int], advice: str = BRING_A_SAMPLE) -> None:
    rows, of_each = fewest
    if len(toxic) < rows or min(toxic.sum(), (~toxic).sum()) < of_each:
        raise ConceptXError(
            f"Too few rows: this takes {rows}, with {of_each} toxic and {of_each} harmless, and there are "
            f"{toxic.sum():,} toxic and {(~toxic).sum():,} harmless. {advice}"
        )


def sample_cautions(toxic: np.ndarray, flagged: np.ndarray, promised: object = None) -> list[str]:
    """Warn if rows cannot be a random sample. `promised` is the false-alarm rate that the rule was calibrated for."""
    problem, false_alarms = one_sided(toxic, flagged), flagged[~toxic]
    most = min(2 * promised, _MOST_FALSE_ALARMS) if isinstance(promised, float) else _MOST_FALSE_ALARMS
    if not problem and (rate(false_alarms)["low"] or 0) > most:
        problem = f"Your present rule flags {false_alarms.mean():.0%} of these harmless rows, far more than is usual."
    if not problem:
        return []
    return [f"Warning: {problem} If they are not a random sample, these figures will not hold for your traffic."]


def unseen_rows(corpus: Corpus, *models: Manifest) -> tuple[Corpus, list[str]]:
    """Leave out the rows that a model has learned from, unless too few would be left. Returns what to say, too."""
    seen = np.zeros(len(corpus), dtype=bool)
    for model in models:
        seen |= model.learned.was_fitted_on(corpus.texts) if model.learned else False
    if seen.any() and (~seen).sum() < FEWEST_UNSEEN_ROWS:
        learned = f"a model has learned from {seen.sum():,} of these {len(seen):,} rows"
        return corpus, [f"Warning: {learned}, so the figures flatter it. Use other rows."]
    return corpus.select(~seen), [f"Left out {counted(int(seen.sum()))} that a model has learned from."] * any(seen)


def without_even_splits(corpus: Corpus) -> tuple[Corpus, list[str]]:
    if not corpus.decided.any():
        raise ConceptXError("Every label is exactly 0.5, which is neither toxic nor harmless.")
    even = int((~corpus.decided).sum())
    return corpus.select(corpus.decided), [f"Left out {counted(even)} on which the raters split evenly."] * bool(even)


def language_cautions(foreign: np.ndarray, *models: Manifest) -> list[str]:
    """Say what becomes of the rows that a model cannot read. They count like any others, as they are served."""
    if not foreign.any():
        return []
    unread = f"{foreign.sum():,} of these rows seem to be in a language that a model does not read"
    advice = " For other languages than English, use multilingual." * any(map(english_only, models))
    return [f"{unread}. They count here, and go to review whatever their score.{advice}"]
