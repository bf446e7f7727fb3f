"""Showing users' text, as text, in a terminal or a page."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, singledispatch
from io import StringIO
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

BAR_WIDTH = 12
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace each character that would steer a terminal with a visible one, so that offsets still hold."""
    return _CONTROL.sub(lambda match: " " if match[0] == "\r" else "\ufffd", text)


def as_text(text: str, style: str = "") -> Text:
    return Text(printable(text), style, overflow="fold")


def labelled(*rows: tuple[str, Text]) -> Table:
    grid = Table.grid(Column(style="bold", no_wrap=True), Column(), padding=(0, 2))
    for row in rows:
        grid.add_row(*row)
    return grid


@cache
def templates(package: str) -> Environment:
    """Return the HTML templates in a package's `templates` folder. They escape every value."""
    return Environment(loader=PackageLoader(package), autoescape=True, undefined=StrictUndefined)


def with_interval(estimate: Mapping[str, Any], style: str = ".3f") -> str:
    """Write `{value, low, high}` as "0.912 (0.894 to 0.930)"."""
    if estimate["value"] is None:
        return "n/a"
    return f"{estimate['value']:{style}} ({estimate['low']:{style}} to {estimate['high']:{style}})"


def counted(count: int, thing: str = "row") -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def listed(names: Sequence[str], most: int = 20) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[:40]) for name in names[:most]) + more


def in_a_list(parts: Iterable[str], last: str = "and") -> str:
    """Write "one, two and three", with nothing twice."""
    *most, final = dict.fromkeys(parts)
    return f"{', '.join(most)} {last} {final}" if most else final


@singledispatch
def terminal_view(result: object) -> Any:
    """Return what rich prints for a result. Each kind's views register themselves, so results need not import them."""
    return repr(result)


@singledispatch
def notebook_view(result: object) -> str | None:
    return None


class Displayed:
    """A result that prints well in a terminal, as plain text and in a notebook."""

    def __rich__(self) -> Any:
        return terminal_view(self)

    def __str__(self) -> str:
        output = StringIO()
        Console(file=output, width=100, color_system=None, force_jupyter=False).print(terminal_view(self))
        return "\n".join(line.rstrip() for line in output.getvalue().splitlines())

    def _repr_html_(self) -> str | None:
        return notebook_view(self)
