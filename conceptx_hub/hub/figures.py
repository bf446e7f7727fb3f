"""A pair's recorded evaluations, as a card's tables and `model-index`. Each report is read by its shape."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from conceptx_hub.hub.markdown import table

_PROTOCOLS = {"all_rows": "all rows", "clear_cut": "clear-cut"}
_METRICS = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "macro_f1": "Macro-F1",
}
_HUB_METRICS = {"auc": "roc_auc", "macro_f1": "f1"}
_RANKINGS = ("probability", "contribution", "gradient", "always_commonest")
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
_COMPARED = {
    "auc_mean": "AUC, mean of five places that no model has seen",
    "auc_reddit": "Reddit (CAD)",
    "auc_social_bias": "Posts and jokes about groups (SBIC)",
    "auc_youtube": "YouTube",
    "auc_code_reviews": "Code reviews (ToxiCR)",
    "auc_social_media": "Social media (Surge)",
    "caught_at_5_mean": "Toxic comments caught at 5% false alarms, mean of those five",
    "false_alarms_mean": "By default: harmless comments flagged, mean of those five",
    "caught_mean": "By default: toxic comments flagged, mean of those five",
    "right_kinds": "Short comments of one kind: that kind named, and no other but insult",
    "top_kind": "The top kind is the raters', kinds weighted equally (Civil Comments)",
    "top_kind_clear": "The same, on its clear cases",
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
    "hard_other_languages": "The same, in other languages",
    "deletion_gradient": "Median gradient of obscenity, on comments that swear",
    "deletion_real_slope": "The real slope, when their swear words are deleted",
    "deletion_by_contribution": "Rank correlation of its contribution with the verdict's real fall",
}
# What the shipped models' reports were measured on. Of another pair's, only the name is known.
_SHIPPED_DATA = {
    "validation": {"name": "Validation rows of the training sets", "type": "mixed", "split": "validation"},
    "civil_comments": {"name": "Civil Comments, test", "type": "google/civil_comments", "split": "test"},
    "surge": {"name": "Surge toxicity", "type": "surge-toxicity"},
    "toxic_spans": {"name": "Toxic spans, trial", "type": "toxic-spans"},
}


@dataclass(frozen=True)
class Figures:
    reports: dict[str, Any]
    shipped: bool

    def _data(self, name: str) -> dict[str, str]:
        own = {"name": name, "type": re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-") or "unnamed"}
        return dict(_SHIPPED_DATA.get(name, own) if self.shipped else own)

    def _sections(self, key: str) -> Iterator[tuple[str, dict[str, Any]]]:
        return ((self._data(name)["name"], report[key]) for name, report in self.reports.items() if key in report)

    def _protocols(self, model: str) -> Iterator[tuple[str, str, dict[str, Any]]]:
        for name, report in self.reports.items():
            # With labels of only 0 and 1, the two protocols are the same rows.
            same = report.get("all_rows") == report.get("clear_cut")
            for key, protocol in _PROTOCOLS.items():
                if model in report.get(key, {}) and not (same and key == "clear_cut"):
                    yield name, protocol, report[key]

    def verdict(self) -> str:
        metrics = [metric for metric in _METRICS if metric != "macro_f1"]
        rows = (
            [self._data(name)["name"], protocol, found["rows"], *(found["target"][metric] for metric in metrics)]
            for name, protocol, found in self._protocols("target")
        )
        return table(["Data", "Protocol", "Rows", *(_METRICS[metric] for metric in metrics)], rows)

    def concepts(self) -> str:
        columns = [
            (model, metric) for model in ("concepts", "logistic_regression") for metric in ("accuracy", "macro_f1")
        ]
        rows = (
            [self._data(name)["name"], protocol, found["rows"], *(found[model][metric] for model, metric in columns)]
            for name, protocol, found in self._protocols("concepts")
        )
        return table(["Data", "Protocol", "Rows", "Accuracy", "Macro-F1", "Linear accuracy", "Linear macro-F1"], rows)

    def by_concept(self) -> str:
        metrics = ("auc", "precision", "recall", "f1")
        rows = (
            [title, concept, *(figures[metric] for metric in metrics)]
            for title, found in self._sections("all_rows")
            for concept, figures in found.get("concepts", {}).get("by_concept", {}).items()
        )
        return table(["Data", "Concept", *(_METRICS[metric] for metric in metrics)], rows)

    def top_concept(self) -> str:
        rows = ([title, found["rows"], *map(found.get, _RANKINGS)] for title, found in self._sections("top_concept"))
        return table(["Data", "Rows", "By probability", "By contribution", "By gradient", "Always the commonest"], rows)

    def comparison(self) -> str:
        models = next((found for _, found in self._sections("comparison")), {})
        measured = [(key, title) for key, title in _COMPARED.items() if any(key in one for one in models.values())]
        rows = ([title, *(one.get(key) for one in models.values())] for key, title in measured)
        return table(["Measure", *models], rows)

    def spans(self) -> str:
        rows = ([title, found["rows"], found["top_word_in_span"]] for title, found in self._sections("spans"))
        return table(["Data", "Rows", "Top word is in a marked span"], rows)

    def behaviour(self) -> list[tuple[str, str]]:
        header, keys = ["Case", "Wanted", "Rows", "Share right"], ("wanted", "rows", "right")
        return [
            (title, table(header, ([name.replace("_", " "), *map(case.get, keys)] for name, case in cases.items())))
            for title, cases in self._sections("behaviour")
        ]

    def export(self, section: str = "export") -> list[tuple[str, str]]:
        def rows(found: dict[str, Any]) -> list[list[Any]]:
            return [[_EXPORT.get(key, key), value] for key, value in found.items() if key not in _FOR_DEVELOPERS]

        return [(title, table(["Figure", "Value"], rows(found))) for title, found in self._sections(section)]

    def model_index(self, name: str, model: str, note: str = "") -> list[dict[str, Any]] | None:
        """Return the Hub's `model-index` for the "target" or the "concepts". `note` joins each metric's name."""
        metrics: dict[str, list[dict[str, Any]]] = {}
        for report, protocol, found in self._protocols(model):
            for key, title in _METRICS.items():
                if (value := found[model].get(key, {}).get("value")) is not None:
                    entry = {"type": _HUB_METRICS.get(key, key), "name": f"{title} ({protocol}{note})", "value": value}
                    metrics.setdefault(report, []).append(entry)
        results = [
            {"task": {"type": "text-classification"}, "dataset": self._data(report), "metrics": entries}
            for report, entries in metrics.items()
        ]
        return [{"name": name, "results": results}] if results else None
