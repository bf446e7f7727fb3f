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
