"""From labelled rows to a policy: which rows count, both of its thresholds, and what to say about them."""

from dataclasses import dataclass, replace

import numpy as np

from conceptx_hub.adapting.comparing import Comparison
from conceptx_hub.adapting.false_alarms import ScoredRows, calibrated_policy, check_enough_rows, score_labelled
from conceptx_hub.adapting.removals import (
    CONFIDENCE,
    NEVER,
    Removals,
    accepted_wrong_removals,
    clearly_over,
    fewest_removals,
    typed_remove_threshold,
    with_remove_threshold,
)
from conceptx_hub.adapting.verdicts import Verdicts
from conceptx_hub.audit.samples import language_cautions, require_both_sides, sample_cautions, usable_rows
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.errors import ConceptXError
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.policy import Policy
from conceptx_hub.toxicity.scoring.preparation import english_only
from conceptx_hub.toxicity.text.markup import skipped_in

_FALSE_ALARMS = 0.02


@dataclass(frozen=True)
class Calibration:
    earlier: Policy
    policy: Policy
    false_alarms: float
    rows: ScoredRows
    comparison: Comparison  # Of what the user had, and the new policy.
    notes: list[str]


def _about_typed(typed: float, least: float, wrong: np.ndarray, accepted: float) -> str:
    raised = f", raised to the threshold of {least:g}" * (least > typed)
    found = f" Warning: clearly over {100 * accepted:g}% of what it removes is harmless." * clearly_over(
        wrong, accepted
    )
    return (
        f"Kept your own remove_threshold of {typed:g}{raised}.{found} "
        "To have one chosen for a promised rate, give --wrong-removals."
    )


def _about_chosen(removals: Removals, rows: int, accepted: float) -> str:
    promise = f"at most {100 * accepted:g}% of removed comments are harmless"
    if (least := removals.promised(accepted)) < NEVER:
        return (
            f"remove_threshold is {least:g}. With {CONFIDENCE:.0%} confidence, {promise}, in traffic like these rows."
        )
    takes = f"That takes {fewest_removals(accepted):,} removals or more"
    if times := removals.times_as_many(accepted):
        enough = int(float(f"{times * rows:.1e}"))
        cause = f"Too few rows to promise that {promise}. {takes}: about {enough:,} rows like these, or more."
    elif removals.removed.max(initial=0) < fewest_removals(accepted):
        cause = f"Too few rows to promise that {promise}. {takes}, nearly all of them toxic."
    else:
        cause = f"No threshold can promise that {promise}: too many of the highest scores are of harmless rows."
    return f"{cause} So remove_threshold is 1: nothing is removed, and every flagged comment goes to review."


def _served(rows: ScoredRows, texts: list[str], explainer: ToxicityExplainer) -> Verdicts:
    """Whether a skipped part brings a warning depends on the thresholds, so only such rows are read again."""
    verdicts, skip = rows.under(explainer.scorer.manifest), explainer.policy and explainer.policy.skip
    if not (again := [row for row, text in enumerate(texts) if skip and skipped_in(text, skip)]):
        return verdicts
    warned, doubted = verdicts.warned.copy(), verdicts.doubted.copy()
    anew = Verdicts.by(explainer, [texts[row] for row in again])
    warned[again], doubted[again] = anew.warned, anew.doubted
    return replace(verdicts, warned=warned, doubted=doubted)


def calibrate_policy(
    labelled: Corpus,
    model: ToxicityExplainer,
    earlier: Policy,
    false_alarms: float | None,
    wrong_removals: float | None,
) -> Calibration:
    """Calibrate `earlier` on a model that has no policy. A rate that is not given stays as `earlier` has it."""
    scorer, accepted = model.scorer, false_alarms or earlier.accepted("false_alarms", _FALSE_ALARMS)
    corpus, notes = usable_rows(labelled, scorer.manifest)
    if scorer.manifest.learned and scorer.manifest.learned.was_fitted_on(corpus.texts).any():
        raise ConceptXError(
            "The model has learned from nearly all of these rows, so no rate that they show would hold for new "
            "comments. Calibrate on rows that you kept apart."
        )
    notes += check_enough_rows(corpus, accepted)
    rows = score_labelled(scorer, corpus, earlier, progress=True)
    present = earlier if earlier.suits(scorer.manifest) else earlier.for_another_model()
    old = _served(rows, corpus.texts, had := ToxicityExplainer(scorer, present))
    # Under both rules, so that a policy which flags everything does not make good rows look like a review queue.
    require_both_sides(corpus.toxic, old.flagged & rows.under(rows.manifest).flagged & ~rows.verdicts.blocked)

    policy = calibrated_policy(rows, earlier, accepted, model.name)
    eager = ToxicityExplainer(scorer, replace(policy, remove_threshold=policy.threshold))
    new = _served(rows, corpus.texts, eager)
    removals = Removals.of(eager.scorer.manifest, new, corpus.toxic)
    typed = None if wrong_removals else typed_remove_threshold(earlier)
    wrong_removals = wrong_removals or accepted_wrong_removals(earlier)
    policy = with_remove_threshold(policy, removals, wrong_removals, typed)
    actions = old.actions(had.scorer.manifest), new.actions(policy.applied_to(scorer.manifest))

    notes += language_cautions(new.foreign, scorer.manifest)
    notes += sample_cautions(corpus.toxic, old.flagged, present.calibration.get("accepted_false_alarms"))
    if english_only(scorer.manifest):
        notes.append(
            f"`{model.name}` reads only English, and sends other languages to review. To move this policy to a model "
            "that reads them, run this command again with --model multilingual."
        )
    if typed is None:
        notes.append(_about_chosen(removals, len(corpus), wrong_removals))
    else:
        wrong = ~corpus.toxic[actions[1] == "remove"]
        notes.append(_about_typed(typed, policy.remove_threshold or 0, wrong, wrong_removals))
    return Calibration(earlier, policy, accepted, rows, Comparison.of(corpus, old, new, actions, wrong_removals), notes)
