"""From files of verdicts to a model: which rows count, and whether the result may replace what the user has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np

from conceptx_hub.adapting.comparing import Comparison
from conceptx_hub.adapting.learning.learning import Learner
from conceptx_hub.adapting.verdicts import Verdicts
from conceptx_hub.audit.samples import (
    FEWEST_UNSEEN_ROWS,
    language_cautions,
    require_both_sides,
    require_enough_rows,
    usable_rows,
)
from conceptx_hub.checks import ROWS_TO_LEARN
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.feedback import check_feedback
from conceptx_hub.data.labels import ColumnChoice, load_corpus
from conceptx_hub.display import counted
from conceptx_hub.errors import ConceptXError
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.learned import Learned, text_hashes
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.policy import Policy
from conceptx_hub.toxicity.rules import excused, flagged_by_kind
from conceptx_hub.toxicity.scoring.scorer import Scorer

_FEWEST_TO_MENTION = 3
_BRING_MORE = (
    "Bring more verdicts, from a random sample: a gain usually shows by 400 rows, 50 of them toxic. "
    "To trade false alarms for catches instead, use `conceptx calibrate`."
)


@dataclass(frozen=True)
class Lesson:
    manifest: Manifest
    sentences: dict[str, dict[str, int]]  # Flags on the built-in sentences, before and after.


def read_verdicts(
    sources: Sequence[str], split: str, say: Callable[[str], object], **choice: Unpack[ColumnChoice]
) -> Corpus:
    """Join labelled files. The last verdict on a text counts, so that none is in two folds."""
    for source in sources:
        check_feedback(source)
    # A week with no verdicts leaves an empty file. If all are empty, reading the first says so.
    sources = [one for one in sources if not Path(one).is_file() or Path(one).stat().st_size] or sources
    first, *others = (load_corpus(source, split, **choice) for source in sources)
    decided, notes = usable_rows(sum(others, first))
    from_the_end = np.unique(text_hashes(decided.texts)[::-1], return_index=True)[1]
    corpus = decided.select(np.sort(len(decided) - 1 - from_the_end))
    for note in notes:
        say(note)
    if len(corpus) < len(decided):
        say(f"Left out {counted(len(decided) - len(corpus))} whose text comes again: its last verdict counts.")
    return corpus


def _out_of_reach(comparison: Comparison, ruling: Manifest, policy: Policy | None) -> list[str]:
    """Name the mistakes that a rule makes, whatever the verdict's score."""
    toxic, new = comparison.corpus.toxic, comparison.new
    by_kind = (flagged_by_kind(new.probabilities, ruling) & ~toxic).sum()
    swearing = (excused(new.probabilities, ruling) & toxic).sum()
    notes = []
    if by_kind >= _FEWEST_TO_MENTION:
        notes.append(
            f"{by_kind:,} false alarms come from {' or '.join(ruling.flagging_concepts)}, which flag a text by "
            'themselves, and which learning leaves alone. A policy can "allow" your own phrases.'
        )
    if swearing >= _FEWEST_TO_MENTION and policy and policy.swearing == "allow":
        notes.append(
            f'{swearing:,} toxic rows pass because your policy has "swearing": "allow". '
            "Without that line, the model can learn what your moderators do."
        )
    return notes


def _new_rows(earlier: Learned, corpus: Corpus) -> np.ndarray:
    """Mark the rows on which a model that has learned before can be compared with the next."""
    unseen = ~earlier.was_fitted_on(corpus.texts)
    if unseen.sum() < FEWEST_UNSEEN_ROWS:
        raise ConceptXError(
            f"Only {unseen.sum()} of these rows are new to the model, and comparing it with the next takes "
            f"{FEWEST_UNSEEN_ROWS}. Keep it for now or, if you corrected labels, give the --model that it started from."
        )
    return unseen


def _require_sound_removals(comparison: Comparison, policy: Policy | None) -> None:
    """A policy's `remove_threshold` overrides the one that learning chooses, and means something else afterwards."""
    if comparison.removes_worse and policy and policy.remove_threshold is not None:
        raise ConceptXError(
            f"Nothing was written: at your policy's remove_threshold of {policy.remove_threshold:g}, the new model "
            "would remove too many harmless comments. Delete that line, learn again, and calibrate on the new model."
        )


def _check_against_current(
    current: ToxicityExplainer, fresh: Comparison, unseen: np.ndarray, show: Callable[[str, Comparison], object]
) -> None:
    """More rows are seldom a clear gain in one week, so a model that keeps the old rows need only be no worse."""
    earlier, corpus = current.scorer.manifest.learned, fresh.corpus.select(unseen)
    assert earlier
    old = Verdicts.by(current, corpus.texts)
    actions = old.actions(current.scorer.manifest), fresh.actions[1][unseen]
    latest = Comparison.of(corpus, old, fresh.new.select(unseen), actions, fresh.accepted)
    show("Your model and the new one, on the rows that are new to yours", latest)
    _require_sound_removals(latest, current.policy)
    if latest.outcome in ("worse", "mixed"):
        raise ConceptXError("Nothing was written, since your model does better in some way. Keep it.")
    if latest.outcome != "better" and (latest.measures["wrong"]["change"]["value"] or 0) > 0:
        raise ConceptXError(
            "Nothing was written, since the new model gives more wrong verdicts than yours. Keep yours."
        )
    missing = int((~np.isin(earlier.rows, text_hashes(fresh.corpus.texts))).sum())
    if missing > len(corpus) / 10 and latest.outcome != "better":
        raise ConceptXError(
            f"Nothing was written: your model learned from {counted(missing)} that are not here, and the new one "
            "is not clearly better. Learning starts afresh each time, so give the earlier files too."
        )


def learn_verdicts(
    corpus: Corpus,
    scorer: Scorer,
    policy: Policy | None,
    say: Callable[[str], object],
    show: Callable[[str, Comparison], object],
) -> Lesson:
    """Return the learned model, or raise if it is no gain. `show` gets each comparison, and `say` each remark."""
    require_enough_rows(corpus.toxic, *ROWS_TO_LEARN)
    current, learner, earlier = ToxicityExplainer(scorer, policy), Learner(scorer, policy), scorer.manifest.learned
    rows = learner.read(corpus.texts, progress=True)
    require_both_sides(corpus.toxic, rows.verdicts.flagged & ~rows.verdicts.blocked)
    unseen = _new_rows(earlier, corpus) if earlier else None

    held_out = learner.held_out(corpus, rows, progress=True)
    fresh, ruling = held_out.comparison, current.scorer.manifest
    show("Before any learning, and after" if earlier else "Before and after", fresh)
    for note in language_cautions(rows.verdicts.foreign, ruling) + _out_of_reach(fresh, ruling, policy):
        say(note)
    if 1 in fresh.verdicts_changed:
        _require_sound_removals(fresh, policy)
    if fresh.outcome != "better":
        found = "no clear gain in its verdicts" if fresh.outcome == "unclear" else "a loss"
        raise ConceptXError(f"Nothing was written, since these rows show {found}. {_BRING_MORE}")
    if unseen is not None:
        _check_against_current(current, fresh, unseen, show)
    return Lesson(*learner.finish(held_out, rows))
