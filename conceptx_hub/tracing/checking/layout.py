"""What gives a line its meaning, in a reply or a source: the heading above it, or its table's header."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from conceptx_hub.tracing.splitting import TABLE_RULE

_SECTION = re.compile(r"#+\s.*|(?:\d+\.\s)?(\*\*|__)[^*_]+\1")
_ITEM = re.compile(r"[-*+\u2022]\s|\d+[.)]\s")
_CELL = re.compile(r"(?:\\\||[^|])+")
_LONGEST = 120  # Of a heading, in characters.


class Cell(NamedTuple):
    start: int
    end: int
    column: str  # Such as "Price: ", or empty.


class Line(NamedTuple):
    """`cells` is None outside a table, and empty for its header."""

    heading: str
    cells: list[Cell] | None
    is_title: bool


def plain(text: str) -> str:
    """Return text on one line, without Markdown's emphasis."""
    return " ".join(re.sub(r"\*\*|`|__|^#+", "", text).split())


def lay_out(sentences: Iterable[str]) -> Iterator[Line]:
    """Yield the place of each sentence of one text."""
    section, lead_in, columns = "", "", list[str]()
    for text in sentences:
        header, _, rule = text.rpartition("\n")
        cells: list[Cell] | None = None
        if "|" in header and TABLE_RULE.fullmatch(rule.strip()):
            columns, cells = [plain(cell[0])[:_LONGEST] for cell in _CELL.finditer(header.strip())], []
        elif columns and "|" in text:
            names = iter(f"{name}: " if name else "" for name in columns)
            cells = [Cell(*cell.span(), next(names, "")) for cell in _CELL.finditer(text)]
        else:
            columns = []
        is_section, is_lead_in = _SECTION.fullmatch(text), cells is None and plain(text).endswith(":")
        if is_section or is_lead_in:
            section, lead_in = "" if is_section else section, ""
        # A long lead-in is a sentence of its own, which says little of the prose after it.
        is_led = len(lead_in) < _LONGEST / 2 or cells is not None or _ITEM.match(text)
        yield Line(
            " ".join(f"{name.rstrip(':')}:" for name in (section, lead_in * bool(is_led)) if name),
            cells,
            bool(is_section),
        )
        if is_section:
            section = plain(text)[:_LONGEST]
        elif is_lead_in:
            lead_in = textwrap.shorten(plain(text)[::-1], _LONGEST, placeholder="")[::-1]
