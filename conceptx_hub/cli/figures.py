"""Measured figures as terminal tables."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from conceptx_hub.display import printable, with_interval

_PROTOCOLS = {"all_rows": "All rows (even splits left out)", "clear_cut": "Clear-cut rows (above 0.5 against 0)"}
_MODELS = {"concepts": "Concept model", "logistic_regression": "Logistic regression"}
_METRICS = ("auc", "accuracy", "precision", "recall", "f1", "macro_f1")


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print rows whose cells are text, numbers or estimates."""
    table = Table(*header, title=Text(printable(title), "bold"), title_justify="left", box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(with_interval(cell) if isinstance(cell, dict) else printable(str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 120)
    console.print(table)
    console.print()


def _concept_rows(protocol: dict[str, Any]) -> Iterator[list[Any]]:
    models = [protocol[key] for key in _MODELS]
    for metric in ("accuracy", "macro_f1"):
        yield [metric, *(model[metric] for model in models)]
    for name in models[0]["by_concept"]:
        for metric in ("precision", "recall", "f1"):
            yield [f"{name} {metric}", *(model["by_concept"][name][metric] for model in models)]


def print_report(report: dict[str, Any]) -> None:
    for key, title in _PROTOCOLS.items():
        protocol = report.get(key, {})
        if "target" in protocol:
            heading = f"{title}: {protocol['rows']} rows"
            print_table(heading, ["Verdict", "Value (95% interval)"], ([m, protocol["target"][m]] for m in _METRICS))
        if "concepts" in protocol:
            print_table("", ["Concepts", *_MODELS.values()], _concept_rows(protocol))
    for key, title in (("top_concept", "Top concept is the raters'"), ("spans", "Words against raters' spans")):
        if key in report:
            figures = ([name, value] for name, value in report[key].items() if name != "rows")
            print_table(f"{title}: {report[key]['rows']} rows", ["", "Share (95% interval)"], figures)
    if "kinds" in report:
        print_table("Kinds, weighted equally", ["", "Value (95% interval)"], report["kinds"].items())
    if "behaviour" in report:
        cases = ([name, case["wanted"], case["rows"], case["right"]] for name, case in report["behaviour"].items())
        print_table("Behaviour suite", ["Case", "Wanted", "Rows", "Right (95% interval)"], cases)


def print_prompt_report(report: dict[str, Any]) -> None:
    from conceptx_hub.prompts.evaluation.plots import TITLES

    for measure, title in TITLES.items():
        if methods := report["measures"].get(measure):
            rows = (
                [name, *(one | {"value": one["mean"]} for one in (own, own["over_random"]))]
                for name, own in methods.items()
            )
            heading = f"{title}: {report['task']}, {report['samples']} prompts"
            print_table(heading, ["Method", "Mean (95% interval)", "Over random"], rows)
