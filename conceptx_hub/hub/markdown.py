"""Markdown in which names that came from a user's files stay text."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from conceptx_hub.display import printable, with_interval

# An underscore inside a word is not markup. The last two alternatives keep an address from becoming a link.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$@#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def text(value: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(str(value).split())))


def _cell(value: Any) -> str:
    if isinstance(value, dict) and value.keys() == {"value", "low", "high"}:
        return with_interval(value)
    if isinstance(value, dict):
        return ", ".join(f"{text(name)}: {_cell(item)}" for name, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if isinstance(value, float):  # Three digits are as many as a measurement has.
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if type(value) is int else text("n/a" if value is None else value)


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Return a table whose cells are text, numbers or estimates, or an empty string if it has no rows."""
    body = [[_cell(value) for value in row] for row in rows]
    lines = [list(map(text, header)), ["---"] * len(header), *body]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if body else ""


@cache
def _templates() -> Environment:
    environment = Environment(loader=PackageLoader("conceptx_hub.hub"), undefined=StrictUndefined, trim_blocks=True)
    environment.keep_trailing_newline = True
    environment.filters |= {"text": text, "with_interval": with_interval}
    environment.globals["table"] = table
    return environment


def render(template: str, **facts: Any) -> str:
    """Fill one of `templates/`, and close the gaps that its unused sections leave in prose."""
    filled = _templates().get_template(f"{template}.jinja").render(**facts)
    if template.endswith(".md"):
        filled = re.sub(r"(?ms)(^```.*?^```$)|\n{3,}", lambda found: found[1] or "\n\n", filled)
    return filled.strip() + "\n"
