"""Showing users' text, as text, in a terminal or a page."""

import re
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jinja2 import Environment

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace each character that would steer a terminal with a visible one, so that offsets still hold."""
    return _CONTROL.sub(lambda match: " " if match[0] == "\r" else "\ufffd", text)


@cache
def templates(package: str) -> "Environment":
    """Return the HTML templates in a package's `templates` folder. They escape every value."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(loader=PackageLoader(package), autoescape=True, undefined=StrictUndefined)


def with_interval(estimate: Mapping[str, Any], style: str = ".3f") -> str:
    """Write `{value, low, high}` as "0.912 (0.894 to 0.930)"."""
    if estimate["value"] is None:
        return "n/a"
    return f"{estimate['value']:{style}} ({estimate['low']:{style}} to {estimate['high']:{style}})"
