"""Choose a policy's thresholds for the false-alarm rate that a forum accepts.

One number, the strictness, moves the whole rule: it is added to the log-odds of the verdict's threshold and, when it
is positive, to those of the flagging concepts. So the rules are nested, and split conformal prediction applies.
A threat's threshold stops rising before a plain threat would pass.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from conceptx_hub.adapting.verdicts import Verdicts
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.errors import ConceptXError
from conceptx_hub.modelling.evaluation.metrics import Estimate, rate
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.gradients import log_odds, sigmoid
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.policy import THRESHOLD_STEPS, Policy
from conceptx_hub.toxicity.rules import flagged, flagging_outputs
from conceptx_hub.toxicity.scoring.scorer import Scorer

_STRICTEST = 15.0
_PLAIN_THREAT = 0.7  # Most plain threats score over 0.9, and terse ones less. Few harmless comments reach this.
_ENOUGH_FALSE_ALARMS = 10  # With fewer, the rate's interval reaches about twice the rate.
_FEWEST_TOXIC_ROWS, _ENOUGH_TOXIC_ROWS = 10, 50


@dataclass(frozen=True)
class Choice:
    """A rule, and what it does on the labelled rows."""

    thresholds: list[float]
    false_alarms: Estimate
    caught: Estimate


@dataclass(frozen=True)
class ScoredRows:
    """Labelled rows, with all that a verdict depends on but the thresholds."""

    manifest: Manifest  # The model's thresholds, and the policy's flagging concepts.
    toxic: np.ndarray
    verdicts: Verdicts  # Of each text without its allowed terms.

    def under(self, manifest: Manifest) -> Verdicts:
        """Return the verdicts that other thresholds would give."""
        return replace(self.verdicts, flagged=flagged(self.verdicts.probabilities, manifest, self.verdicts.blocked))

    def choice_at(self, strictness: float) -> Choice:
        thresholds = self._thresholds(strictness)
        flags = self._flags(thresholds)
        return Choice(thresholds, rate(flags[~self.toxic]), rate(flags[self.toxic]))

    def choice_for(self, accepted: float) -> Choice | None:
        """Return the rule that flags most while its expected rate on new harmless rows is at most `accepted`."""
        allowed = allowed_false_alarms(int((~self.toxic).sum()), accepted)

        def holds(strictness: float) -> bool:
            return bool(self._flags(self._thresholds(strictness))[~self.toxic].sum() <= allowed)

        # Where the model's own thresholds miss nothing, lower ones would only add false alarms.
        caught = self._flags(self.manifest.thresholds)[self.toxic]
        low, high = 0.0 if len(caught) >= _FEWEST_TOXIC_ROWS and caught.all() else -_STRICTEST, _STRICTEST
        if holds(low):
            return self.choice_at(low)
        if not holds(high):
            return None
        while high - low > 1e-5:
            middle = (low + high) / 2
            low, high = (low, middle) if holds(middle) else (middle, high)
        return self.choice_at(high)

    def _thresholds(self, strictness: float) -> list[float]:
        thresholds = list(self.manifest.thresholds)
        for output in flagging_outputs(self.manifest) if strictness > 0 else [0]:
            moved = float(sigmoid(log_odds(thresholds[output]) + strictness))
            if output and self.manifest.concepts[output - 1] == "threat":
                moved = min(moved, max(_PLAIN_THREAT, thresholds[output]))
            thresholds[output] = math.ceil(moved * THRESHOLD_STEPS - 1e-6) / THRESHOLD_STEPS
        return thresholds

    def _flags(self, thresholds: list[float]) -> np.ndarray:
        return self.under(replace(self.manifest, thresholds=thresholds)).flagged


def score_labelled(scorer: Scorer, corpus: Corpus, policy: Policy, *, progress: bool = False) -> ScoredRows:
    """Score rows under a policy's terms and rules. The thresholds of whatever flags a text play no part."""
    manifest = Policy(flagging_concepts=policy.flagging_concepts, swearing=policy.swearing).applied_to(scorer.manifest)
    if policy.suits(manifest):  # The other concepts' thresholds decide what counts as mere swearing.
        others = set(manifest.concepts) - set(manifest.flagging_concepts)
        kept = {name: threshold for name, threshold in policy.concept_thresholds.items() if name in others}
        manifest = Policy(concept_thresholds=kept).applied_to(manifest)
    explainer = ToxicityExplainer(
        replace(scorer, manifest=manifest), Policy(allow=policy.allow, block=policy.block, skip=policy.skip)
    )
    return ScoredRows(manifest, corpus.toxic, Verdicts.by(explainer, corpus.texts, "Scoring" if progress else None))


def allowed_false_alarms(harmless_rows: int, accepted: float) -> int:
    return min(math.floor(accepted * (harmless_rows + 1) + 1e-9), harmless_rows) - 1


def fewest_harmless_rows(accepted: float) -> int:
    """Return how many harmless rows it takes to promise a rate at all."""
    return math.ceil(1 / accepted - 1e-9) - 1


def check_enough_rows(corpus: Corpus, accepted: float) -> list[str]:
    """Refuse rows too few to promise the rate, and return cautions about rows too few to measure well."""
    harmless, toxic = int((~corpus.toxic).sum()), int(corpus.toxic.sum())
    percent, enough = f"{100 * accepted:g}%", math.ceil(_ENOUGH_FALSE_ALARMS / accepted - 1e-9)
    if harmless < fewest_harmless_rows(accepted):
        raise ConceptXError(
            f"Too few rows: a false-alarm rate of {percent} takes at least {fewest_harmless_rows(accepted):,} harmless "
            f"rows, and {enough:,} to measure well, but there are {harmless:,}. Label more, or accept a higher rate "
            "with --false-alarms."
        )
    cautions = []
    if harmless < enough:
        cautions.append(
            f"Too few harmless rows to measure {percent} well: there are {harmless:,}, and it takes about {enough:,}. "
            "The true rate may lie anywhere in its interval."
        )
    if toxic < _ENOUGH_TOXIC_ROWS:
        cautions.append(
            f"Too few toxic rows to say how much is caught: there are {toxic}, and it takes about {_ENOUGH_TOXIC_ROWS}."
        )
    return cautions


def calibrated_policy(rows: ScoredRows, earlier: Policy, accepted: float, model: str) -> Policy:
    """Return a policy with new thresholds for whatever flags a text, and all else as the earlier one has it.

    A concept gets a threshold only if it moved, or the earlier policy gave it the one that still holds.
    """
    choice, manifest = rows.choice_for(accepted), rows.manifest
    if choice is None:
        always = rows.choice_at(_STRICTEST).false_alarms["value"] or 0
        raise ConceptXError(
            f"No threshold keeps false alarms to {100 * accepted:g}%: blocked terms, plain threats and messages of "
            f"self-harm are always flagged, and they alone are {round(always * (~rows.toxic).sum()):,} of "
            f"{(~rows.toxic).sum():,} harmless rows. Block less, allow your own phrases, or accept a higher rate."
        )
    verdict, *by_concept = choice.thresholds
    thresholds = {
        name: new
        for name, own, new in zip(manifest.concepts, manifest.thresholds[1:], by_concept, strict=True)
        if new != own or earlier.concept_thresholds.get(name) == new
    }
    calibration = {
        "model": model,
        "fingerprint": manifest.fingerprint,
        "harmless_rows": int((~rows.toxic).sum()),
        "toxic_rows": int(rows.toxic.sum()),
        "accepted_false_alarms": accepted,
        "false_alarms": choice.false_alarms,
        "caught": choice.caught,
    }
    return replace(earlier, threshold=verdict, concept_thresholds=thresholds, calibration=calibration)
