"""The tables of a multilingual model's card, from what `benchmarks.languages` records."""

from typing import Any

from conceptx_hub.display import with_interval
from conceptx_hub.hub.markdown import table
from conceptx_hub.toxicity.text.language import NAMES

Recorded = dict[str, list[dict[str, Any]]]


def _name(row: dict[str, Any]) -> str:
    code, _, script = row["language"].partition("-")
    return NAMES.get(code, "All of those") + (", romanised" if script else "")


def support_table(figures: Recorded, languages: list[str]) -> str:
    """Sort a model's languages by the rows that they were measured on."""
    rated = {"en", *(row["language"] for row in figures["verdicts"])}
    groups = {"Labelled abuse": rated.intersection(languages), "Calm text alone": set(languages) - rated}
    rows = ([title, sorted(f"{NAMES[code]} ({code})" for code in codes)] for title, codes in groups.items())
    return table(["Measured on", "Languages"], rows)


def verdict_table(figures: Recorded) -> str:
    header = ["Set", "Language", "Rows", "AUC", "AUC of small", "AUC of length", "Caught", "False alarms"]
    return table(
        header,
        (
            [
                *(row["set"], _name(row), row["rows"], row["auc"]),
                *(f"{row[key]:.2f}" for key in ("auc_small", "auc_length")),
                *(f"{row[key]:.0%}" for key in ("caught", "false_alarms")),
            ]
            for row in figures["verdicts"]
        ),
    )


def concept_table(figures: Recorded) -> str:
    rows = (
        [row["set"], _name(row), row["concept"], row["rows"], row["auc"], f"{row['auc_verdict']:.2f}"]
        for row in figures["concepts"]
    )
    return table(["Set", "Language", "Concept", "Rows", "AUC", "AUC of toxicity"], rows)


def calm_table(figures: Recorded) -> str:
    rows = (
        [_name(row), row["rows"], with_interval(row["false_alarms"], ".1%"), f"{row['false_alarms_small']:.1%}"]
        for row in figures["calm"]
    )
    return table(["Language", "Rows", "Flagged", "Flagged by small"], rows)
