"""Read pasted JSON: one value or several, strict or as JavaScript and Python print it."""

import json
import re
from typing import Any

import pyjson5

from conceptx_hub.errors import ConceptXError

_BETWEEN_VALUES = re.compile(r"[\s,]*")
_PYTHON = {"None": "null", "True": "true", "False": "false", "\n": ","}
# Texts and comments are matched so that nothing inside them is. A line break between two values stands for a comma.
_TOKEN = re.compile(
    r""" "(?:\\.|[^"\\])*+"? | '(?:\\.|[^'\\])*+'? | //[^\n]* | /\*.*?(?:\*/|\Z)"""
    r"| \b(?:None|True|False)\b | (?<=[}\]])\n(?=\s*+[{\[])",
    re.DOTALL | re.VERBOSE,
)


def values_in(text: str) -> list[Any]:
    """Return each value, or say where the text breaks."""
    values, at = [], len(text) - len(text.lstrip())
    try:
        while at < len(text):
            value, end = json.JSONDecoder().raw_decode(text, at)
            values.append(value)
            at = _BETWEEN_VALUES.match(text, end).end()  # type: ignore[union-attr]
        return values
    except json.JSONDecodeError as error:
        at = error.pos
    except (ValueError, RecursionError):
        raise ConceptXError("It looks like JSON, but a value is too large or too deeply nested.") from None
    try:
        return list(pyjson5.decode("[" + _TOKEN.sub(lambda token: _PYTHON.get(token[0], token[0]), text) + "\n]"))
    except pyjson5.Json5Exception as error:
        # Strict JSON stops at the first single quote, so the reader that got further knows better.
        if re.match(r"Unclosed \S*(array|object)", str(error.message)):
            at = len(text)
        elif near := re.search(r"near (\d+)", str(error.message)):
            at = max(at, min(int(near[1]) - 2, len(text)))
    line, character = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)
    found = text[at : at + 24].partition("\n")[0].strip()
    where = f"at “{found}”" if found else "where it ends too soon"
    raise ConceptXError(f"It looks like JSON, but breaks in line {line:,}, character {character:,}, {where}.")
