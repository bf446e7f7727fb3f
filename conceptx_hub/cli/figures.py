"""Measured figures as terminal tables."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from conceptx_hub.display import printable, with_interval


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print rows whose cells are text, numbers or estimates."""
    table = Table(*header, title=Text(printable(title), "bold"), title_justify="left", box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(with_interval(cell) if isinstance(cell, dict) else printable(str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 120)
    console.print(table)
    console.print()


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


def _outcome(change: dict[str, float | None]) -> str:
    if (change["low"] or 0) > 0:
        return "On these rows, the repair's F1 is higher than the control's."
    if (change["high"] or 0) < 0:
        return "On these rows, the repair's F1 is LOWER than the control's."
    return "These rows cannot tell the repair's F1 from the control's."


def print_arms(title: str, test: dict[str, Any]) -> None:
    arms = test["arms"]
    rows = ([key.replace("_", " "), *(arm.get(key, "") for arm in arms.values())] for key in arms["ours"])
    print_table(f"{title}: {test['rows']} rows, {test['rows_with_words']} with a word of a set", ["", *arms], rows)
    print(f"{_outcome(arms['ours']['f1_change'])}\n")
    if test["rows_behind_the_sets"]:
        print(f"The sets came in part from {test['rows_behind_the_sets']} of these rows, which flatters the repair.\n")


def print_comparison(report: dict[str, Any]) -> None:
    folds = {"cross-validation": report["cross_validation"]} if "cross_validation" in report else {}
    for name, test in (report["tests"] | folds).items():
        print_arms(name, test)
    suites = report["behaviour"]
    rows = ([case, *(f"{suite[case]['right']['value']:.0%}" for suite in suites.values())] for case in suites["ours"])
    print_table("Behaviour suite: right verdicts", ["", *suites], rows)
