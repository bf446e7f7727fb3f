"""What one cell holds: text, a number, or something else."""

import re
from typing import Any

Row = dict[str, Any]

_HALF_AN_EMOJI = re.compile("[\ud800-\udfff]")
_NUMBER = re.compile(r"[-+(#$€£]?\s?\.?\d[\d\s.,'/:-]*(e[-+]?\d+|[km%)]|t[\d:.+-]+z?)?", re.IGNORECASE)


def valid_unicode(text: str) -> str:
    """Return a text with U+FFFD for each half of an emoji, which programs leave when they cut a text short."""
    return text if text.isascii() else _HALF_AN_EMOJI.sub("\ufffd", text)


def _joined_parts(parts: list[Any]) -> str | None:
    """Join a formatted message, which Telegram and chat APIs store as strings and {"type", "text"} objects."""
    objects = [part for part in parts if not isinstance(part, str)]
    if objects and all(
        isinstance(part, dict) and "type" in part and isinstance(part.get("text"), str) for part in objects
    ):
        return "".join(part if isinstance(part, str) else part["text"] for part in parts)
    return None


def cell_text(cell: Any) -> str:
    """Return a cell as text. A missing cell is empty, and so is a list or an object that is not a formatted message."""
    if isinstance(cell, str):
        return valid_unicode(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, list):
        return valid_unicode(_joined_parts(cell) or "")
    return "" if cell is None or isinstance(cell, dict) or cell != cell else str(cell)


def other_than_text(cell: Any) -> str | None:
    """Say what a cell is, such as "a list", unless it is text or missing."""
    if cell is None or isinstance(cell, str | bytes) or cell != cell:
        return None
    if isinstance(cell, list):
        return None if _joined_parts(cell) is not None else "a list"
    if isinstance(cell, bool):
        return "true or false"
    return "an object" if isinstance(cell, dict) else "a date" if hasattr(cell, "isoformat") else "a number"


def text_only(cell: Any) -> str:
    """Return a cell's text, or nothing if it holds something else."""
    return "" if other_than_text(cell) else cell_text(cell)


def is_number(text: str) -> bool:
    """Tell whether a text is only a number, a count such as 1.2K, a date or a time."""
    return len(text) < 50 and bool(_NUMBER.fullmatch(text.strip()))
