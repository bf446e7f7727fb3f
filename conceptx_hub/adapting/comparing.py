"""Put two models, each with its policy, on the same labelled rows, and say which did better."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from conceptx_hub.adapting.removals import accepted_wrong_removals, clearly_over
from conceptx_hub.adapting.verdicts import Verdicts
from conceptx_hub.audit.samples import language_cautions, mostly_overturned, sample_cautions, usable_rows
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.modelling.evaluation import metrics
from conceptx_hub.modelling.evaluation.metrics import Estimate, estimate, rate
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.results import Action

Outcome = Literal["better", "worse", "mixed", "unclear"]

_LEAST_AUC_CHANGE = 0.005  # Rounding alone, as in an export, can move AUC by less and still be "certain".


def _side(change: Estimate, least: float = 0.0) -> int:
    """Return 1 for a clear rise, -1 for a clear fall, and otherwise 0."""
    if abs(change["value"] or 0) < least:
        return 0
    return ((change["low"] or 0) > 0) - ((change["high"] or 0) < 0)


@dataclass(frozen=True)
class Comparison:
    corpus: Corpus
    old: Verdicts
    new: Verdicts
    measures: dict[str, dict[str, Estimate]]  # For each: "old", "new", and their paired "change".
    actions: tuple[np.ndarray, np.ndarray]  # The old model's, and the new one's.
    accepted: float  # The share of removed comments that may be harmless.

    @classmethod
    def of(
        cls, corpus: Corpus, old: Verdicts, new: Verdicts, actions: tuple[np.ndarray, np.ndarray], accepted: float
    ) -> "Comparison":
        toxic, rows = corpus.toxic, len(corpus)
        removed = dict(zip(("old", "new"), (one == "remove" for one in actions), strict=True))
        wrong_removals = metrics.change(*(metrics.share_among(~toxic, one) for one in removed.values()))

        def scores(before: metrics.Statistic, after: metrics.Statistic) -> dict[str, Estimate]:
            statistics = {"old": before, "new": after, "change": metrics.change(before, after)}
            return {name: estimate(statistic, rows) for name, statistic in statistics.items()}

        def shares(before: np.ndarray, after: np.ndarray) -> dict[str, Estimate]:
            change = estimate(metrics.mean(after * 1.0 - before), len(before))
            return {"old": rate(before), "new": rate(after), "change": change}

        measures = {
            "auc": scores(metrics.auc(toxic, old.toxicity), metrics.auc(toxic, new.toxicity)),
            "f1": scores(metrics.f1(toxic, old.flagged), metrics.f1(toxic, new.flagged)),
            "false_alarms": shares(old.flagged[~toxic], new.flagged[~toxic]),
            "caught": shares(old.flagged[toxic], new.flagged[toxic]),
            "wrong": shares(old.flagged != toxic, new.flagged != toxic),
            "wrong_removals": {side: rate(~toxic[one]) for side, one in removed.items()}
            | {"change": estimate(wrong_removals, rows)},
        }
        return cls(corpus, old, new, measures, actions, accepted)

    @property
    def verdicts_changed(self) -> set[int]:
        """Holds 1 if wrong verdicts or F1 clearly improved, and -1 if either clearly fell."""
        return {_side(self.measures["f1"]["change"]), -_side(self.measures["wrong"]["change"])} - {0}

    @property
    def removes_worse(self) -> bool:
        """Whether the new one's share of wrong removals is clearly over both the old one's and the accepted one."""
        most = max(self.accepted, self.measures["wrong_removals"]["old"]["value"] or 0)
        return clearly_over(~self.corpus.toxic[self.actions[1] == "remove"], most)

    @property
    def outcome(self) -> Outcome:
        """Only verdicts can make a model better, since users get nothing from a ranking. It can lose in any way."""
        sides, toxic = self.verdicts_changed, self.corpus.toxic
        if -1 in sides or self.removes_worse or _side(self.measures["auc"]["change"], _LEAST_AUC_CHANGE) < 0:
            return "mixed" if 1 in sides else "worse"
        # Flagging nothing would win on harmless rows, and doing the opposite on overturned ones.
        can_judge = toxic.any() and not toxic.all() and not mostly_overturned(toxic, self.old.flagged)
        return "better" if sides and can_judge else "unclear"

    def action_counts(self) -> dict[str, dict[str, dict[str, int]]]:
        """Count the harmless and the toxic rows that get each action, from the "old" model and from the "new"."""
        classes = {"harmless": ~self.corpus.toxic, "toxic": self.corpus.toxic}
        return {
            action: {
                side: {name: int((actions[rows] == action).sum()) for name, rows in classes.items()}
                for side, actions in zip(("old", "new"), self.actions, strict=True)
            }
            for action in get_args(Action)
        }

    def differences(self) -> list[dict[str, Any]]:
        """Return the rows that changed sides, those whose score moved most first."""
        old, new, corpus = self.old, self.new, self.corpus
        changed, toxic, numbers = np.flatnonzero(old.flagged != new.flagged), corpus.toxic, corpus.row_numbers
        return [
            {
                "row": int(numbers[row]),
                "now": "flagged" if new.flagged[row] else "passed",
                "right": bool(new.flagged[row] == toxic[row]),
                "kind": str((new if new.flagged[row] else old).kinds[row]),
                "old_toxicity": round(float(old.toxicity[row]), 4),
                "new_toxicity": round(float(new.toxicity[row]), 4),
                "text": corpus.texts[row],
            }
            for row in changed[np.argsort(-np.abs(new.toxicity - old.toxicity)[changed], kind="stable")]
        ]

    def changed_kinds(self) -> list[dict[str, Any]]:
        """Count the rows that changed sides, by the way that they went and their kind of abuse."""
        differences = self.differences()
        rows = Counter((one["now"], one["kind"]) for one in differences)
        right = Counter((one["now"], one["kind"]) for one in differences if one["right"])
        return [
            {"now": now, "kind": kind, "rightly": right[now, kind], "wrongly": count - right[now, kind]}
            for (now, kind), count in sorted(rows.most_common(), key=lambda item: item[0][0])
        ]

    def to_dict(self) -> dict[str, Any]:
        counts = {"harmless_rows": int((~self.corpus.toxic).sum()), "toxic_rows": int(self.corpus.toxic.sum())}
        tables = {"measures": self.measures, "actions": self.action_counts(), "changed": self.changed_kinds()}
        return {"outcome": self.outcome, **counts, **tables}


def compare_models(corpus: Corpus, old: ToxicityExplainer, new: ToxicityExplainer) -> tuple[Comparison, list[str]]:
    """Score the rows that can judge both models. Returns the comparison, and what to say about its rows."""
    corpus, notes = usable_rows(corpus, old.scorer.manifest, new.scorer.manifest)
    before, after = Verdicts.by(old, corpus.texts, "Old"), Verdicts.by(new, corpus.texts, "New")
    notes += sample_cautions(corpus.toxic, before.flagged)
    notes += language_cautions(before.foreign | after.foreign, old.scorer.manifest, new.scorer.manifest)
    actions = before.actions(old.scorer.manifest), after.actions(new.scorer.manifest)
    return Comparison.of(corpus, before, after, actions, accepted_wrong_removals(new.policy)), notes
