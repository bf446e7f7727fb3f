"""A report of `conceptx evaluate` or `conceptx behaviour` as tables, for a terminal and for a model's card."""

from collections.abc import Iterator
from typing import Any

Table = tuple[str, list[str], list[list[Any]]]  # Its title, header and rows. Cells are text, numbers or estimates.

METRICS = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "macro_f1": "Macro-F1",
}
_MODELS = {"target": "Verdict", "concepts": "Concepts", "logistic_regression": "Linear baseline"}
_OF_A_CONCEPT = ("auc", "precision", "recall", "f1")
_AGREEMENT = {
    "top_concept": "How often each ranking's first concept is the one that most raters chose, on flagged comments",
    "spans": "Word scores, against the spans that raters marked as toxic",
    "kinds": "Agreement with the raters, kinds weighted equally",
}


def _overall(protocols: dict[str, Any]) -> Table:
    columns = list(protocols.values())
    rows = [
        [f"{title}: {METRICS[metric]}", *(one[model][metric] if model in one else "n/a" for one in columns)]
        for model, title in _MODELS.items()
        for metric in METRICS
        if metric in columns[0].get(model, {})
    ]
    return "Overall", ["Measure", *protocols], [["Rows", *(one["rows"] for one in columns)], *rows]


def _each_concept(title: str, model: dict[str, Any]) -> Table:
    rows = [[name, *map(figures.get, _OF_A_CONCEPT)] for name, figures in model["by_concept"].items()]
    return title, ["Concept", *(METRICS[metric] for metric in _OF_A_CONCEPT)], rows


def report_tables(report: dict[str, Any], *, brief: bool = False) -> Iterator[Table]:
    """With `brief`, each concept is shown once: on all rows, and without its baseline."""
    protocols = {"All rows": report.get("all_rows", {}), "Clear-cut rows": report.get("clear_cut", {})}
    if protocols["All rows"] == protocols["Clear-cut rows"]:  # As with labels of only 0 and 1.
        del protocols["Clear-cut rows"]
    if protocols := {title: found for title, found in protocols.items() if "target" in found}:
        yield _overall(protocols)
    each = [
        _each_concept(f"{_MODELS[model]}, on {title.lower()}", found[model])
        for title, found in protocols.items()
        for model in ("concepts", "logistic_regression")
        if model in found
    ]
    yield from each[:1] if brief else each
    for key, title in _AGREEMENT.items():
        if key in report:
            rows = [[name.replace("_", " "), value] for name, value in report[key].items()]
            yield title, ["Measure", "Value"], rows
    if cases := report.get("behaviour"):
        rows = [[name.replace("_", " "), case["wanted"], case["rows"], case["right"]] for name, case in cases.items()]
        yield "Right verdicts, by case", ["Case", "Wanted", "Rows", "Share right"], rows
