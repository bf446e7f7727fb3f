"""A pair's recorded evaluations, for its card and EVALUATION.md. Each report is read by its shape."""

import re
from typing import Any

from conceptx_hub.hub.markdown import table
from conceptx_hub.modelling.evaluation.tables import METRICS

# The Hub has one id for both kinds of F1, so a model gets only one of them.
_INDEXED = {"target": {"auc": "roc_auc", "f1": "f1"}, "concepts": {"accuracy": "accuracy", "macro_f1": "f1"}}
_EXPORT = {
    "rows": "Comments compared",
    "gradient_correlation": "Correlation of the Concept Gradients with fp32",
    "same_verdict": "Share with the same verdict as fp32",
    "largest_probability_change": "Largest change of a probability from fp32",
    "largest_batch_change": "Largest change of a probability with batching",
    "times_captum": "Speed, as a multiple of Captum's",
    "times_forward": "Speed, as a multiple of a plain torch forward pass",
    "peak_memory_mb": "Peak memory, MB",
    "peak_memory_mb_ten_times_the_rows": "Peak memory with ten times the rows, MB",
    "ms_a_comment": "Milliseconds for a whole explanation, in batches",
    "toxic_bert_ms_a_comment": "Milliseconds for unitary/toxic-bert's bare scores, in batches",
    "times_toxic_bert": "Speed, as a multiple of toxic-bert's",
    "ms_alone": "Milliseconds for one comment alone",
    "toxic_bert_ms_alone": "Milliseconds for one comment alone, by toxic-bert",
    "seconds_to_load": "Seconds to load, imports included",
    "seconds_to_first_result": "Seconds to the first result",
    "memory_rows": "Rows scored for peak memory",
    "hardware": "Hardware",
}
_FOR_DEVELOPERS = ("int8_peak_gops", "trunk_gops", "trunk_share_of_peak")
_PLACES = {
    "reddit": "Reddit (CAD)",
    "social_bias": "Posts and jokes about groups (SBIC)",
    "youtube": "YouTube",
    "code_reviews": "Code reviews (ToxiCR)",
    "social_media": "Social media (Surge)",
}
_BY_PLACE = {
    "auc": "AUC",
    "caught_at_5": "Toxic comments caught at 5% false alarms",
    "false_alarms": "Harmless comments flagged by default",
    "caught": "Toxic comments flagged by default",
}
_COMPARED = {
    **{
        f"{measure}_{place}": f"{title}: {name}"
        for measure, title in _BY_PLACE.items()
        for place, name in ({"mean": "mean of five places"} | _PLACES).items()
    },
    "right_kinds": "Short comments of one kind: that kind named, and no other but insult",
    "top_kind": "The top kind is the raters', kinds weighted equally (Civil Comments)",
    "top_kind_clear": "The top kind is the raters', on Civil Comments' clear cases",
    "correlation": "Mean correlation of a concept with the raters' share",
    "civil_auc": "AUC on Civil Comments",
    "surge_macro_f1": "Macro-F1 on Surge",
    "hate_named": "DynaHate: hate named as an identity attack",
    "twins_not_named": "DynaHate: its non-hateful twins not named",
    "swearing_passes": "DynaHate: swearing at no person passes",
    "disguised_hate_flagged": "HateXplain, respelled by code: hate flagged",
    "written_swearing_passes": "Model-written: harmless swearing passes",
    "written_identity_passes": "Model-written: identity statements pass",
    "hard_english": "Model-written: hard inputs in English judged rightly",
    "hard_other_languages": "Model-written: hard inputs in other languages judged rightly",
    "deletion_gradient": "Median gradient of obscenity, on comments that swear",
    "deletion_real_slope": "The real slope, when their swear words are deleted",
    "deletion_by_contribution": "Rank correlation of its contribution with the verdict's real fall",
}
_DETOXIFY = "unitary/toxic-bert"
# A card's five figures. The last of each is the one on which Detoxify does best against the shipped models.
_HEADLINES = {
    "target": {
        "auc_mean": "AUC",
        "caught_at_5_mean": "Abuse caught at 5% false alarms",
        "false_alarms_mean": "False alarms by default (lower is better)",
        "caught_mean": "Abuse caught by default",
        "caught_code_reviews": "The same in code reviews alone, whose raters count any swearing",
    },
    "concepts": {
        "right_kinds": "A comment of one kind: that kind is named, and no other but insult",
        "top_kind": "The top kind is the raters'",
        "correlation": "Correlation with the share of raters who chose a kind",
        "hate_named": "DynaHate: hate is named as an identity attack",
        "twins_not_named": "DynaHate: its non-hateful twins are not",
    },
}
_NOT_SHARES = ("auc_mean", "correlation")
# What the shipped models' reports were measured on. Of another pair's, only the name is known.
_SHIPPED_DATA = {
    "validation": {"name": "Validation rows of the training sets", "type": "mixed", "split": "validation"},
    "civil_comments": {"name": "Civil Comments, test", "type": "google/civil_comments", "split": "test"},
    "toxic_spans": {"name": "Toxic spans, trial (Pavlopoulos et al., SemEval-2021 task 5)", "type": "toxic-spans"},
}


class Figures:
    def __init__(self, reports: dict[str, Any], shipped: bool) -> None:
        self.reports, self.shipped = reports, shipped
        self._compared: dict[str, Any] = next((report["comparison"] for _, report in self.holding("comparison")), {})
        if shipped and self._compared:
            self._drop_repeats()

    def _drop_repeats(self) -> None:
        """The comparison measures these too, and a pair through its export, so each would have two figures."""
        self.reports.pop("surge", None)
        if "target" in (civil := self.reports.get("civil_comments", {})).get("all_rows", {}):
            civil["all_rows"]["target"]["auc"] = self._compared["this model"]["civil_auc"]
            civil.pop("kinds", None)
        for _, report in self.holding("behaviour"):
            for case in ("harmless_swearing", "identity_mention", "disguised_hate"):
                report["behaviour"].pop(case, None)

    def _data(self, name: str) -> dict[str, str]:
        own = {"name": name, "type": re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-") or "unnamed"}
        return dict(_SHIPPED_DATA.get(name, own) if self.shipped else own)

    def holding(self, *keys: str) -> list[tuple[str, dict[str, Any]]]:
        """Return the title and the content of each report that has one of these keys."""
        return [(self._data(name)["name"], report) for name, report in self.reports.items() if report.keys() & keys]

    def _held_out(self, model: str) -> list[tuple[str, dict[str, Any]]]:
        """Return each report on all of its rows. Those that chose the thresholds count only for want of others."""
        reports = [(name, one["all_rows"]) for name, one in self.reports.items() if model in one.get("all_rows", {})]
        return [report for report in reports if report[0] != "validation"] or reports

    def beside_detoxify(self, model: str) -> str:
        """Return a card's five figures for the "target" or the "concepts", with the better of each two in bold."""
        if _DETOXIFY not in self._compared:
            return ""
        lines = ["| Measure | This model | Detoxify |", "| --- | ---: | ---: |"]
        for key, title in _HEADLINES[model].items():
            if key in self._compared[_DETOXIFY]:
                style = ".3f" if key in _NOT_SHARES else ".1%"
                cells = [f"{self._compared[name][key]['value']:{style}}" for name in ("this model", _DETOXIFY)]
                better = int(self._detoxify_leads(key))
                cells[better] = f"**{cells[better]}**"
                lines.append(f"| {title} | {' | '.join(cells)} |")
        return "\n".join(lines)

    def _detoxify_leads(self, key: str) -> bool:
        ours, theirs = (self._compared[name][key]["value"] for name in ("this model", _DETOXIFY))
        return bool(theirs < ours if key.startswith("false_alarms") else theirs > ours)

    def detoxify_leads(self) -> list[bool]:
        """Say for each figure of the whole comparison whether Detoxify's is the better."""
        return [self._detoxify_leads(key) for key in _COMPARED if key in self._compared[_DETOXIFY]]

    def alone(self, model: str) -> tuple[str, int, str] | None:
        """Return the name, the number of rows and the table of the last evaluation, for a pair with no comparison."""
        if not (reports := self._held_out(model)):
            return None
        name, found = reports[-1]
        keys = [key for key in METRICS if key in found[model]][:5]
        return name, found["rows"], table(["Measure", "Value"], ([METRICS[key], found[model][key]] for key in keys))

    def comparison(self) -> str:
        models = self._compared
        measured = [(key, title) for key, title in _COMPARED.items() if any(key in one for one in models.values())]
        rows = ([title, *(one.get(key) for one in models.values())] for key, title in measured)
        return table(["Measure", *models], rows)

    @staticmethod
    def costs(found: dict[str, Any]) -> str:
        """Return the table of an export's errors, or of a model's speed and memory."""
        rows = ([_EXPORT.get(key, key), value] for key, value in found.items() if key not in _FOR_DEVELOPERS)
        return table(["Figure", "Value"], rows)

    def model_index(self, name: str, model: str, note: str) -> list[dict[str, Any]] | None:
        """Return the Hub's `model-index` for the "target" or the "concepts". `note` marks the pair's own figures."""
        measured = [(self._data(report), found[model], note) for report, found in self._held_out(model)]
        if model == "target" and (ours := self._compared.get("this model")):
            unseen = {"name": "Five unseen places, mean", "type": "five-unseen-places"}
            measured.append((unseen, {"auc": ours.get("auc_mean", {})}, ""))
        results = []
        for data, found, mark in measured:
            metrics = [
                {"type": kind, "name": METRICS[key] + mark, "value": value}
                for key, kind in _INDEXED[model].items()
                if (value := found.get(key, {}).get("value")) is not None
            ]
            if metrics:
                results.append({"task": {"type": "text-classification"}, "dataset": data, "metrics": metrics})
        return [{"name": name, "results": results}] if results else None
