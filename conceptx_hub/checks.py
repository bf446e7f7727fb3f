"""The limits on a text or a number that a user gives, wherever it comes in."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from conceptx_hub.errors import ConceptXError

MAX_CHARACTERS = 100_000
# The fewest labelled rows, and the fewest of each class, that change a model.
ROWS_TO_LEARN, ROWS_TO_REPAIR = (50, 10), (200, 20)


def text_problem(text: object, limit: int = MAX_CHARACTERS) -> str | None:
    """Say why a text cannot be used, if it cannot."""
    if not isinstance(text, str):
        return f"is {type(text).__name__}, not text"
    if len(text) > limit:
        return f"has {len(text):,} characters, over the limit of {limit:,}"
    if not text.strip():
        return "is blank"
    try:
        text.encode()
    except UnicodeEncodeError:
        return "is not valid Unicode"
    return None


def check_text(name: str, text: Any, limit: int = MAX_CHARACTERS) -> str:
    if problem := text_problem(text, limit):
        raise ConceptXError(f"The {name} {problem}.")
    return text


def check_texts(texts: Sequence[str], limit: int = MAX_CHARACTERS) -> None:
    """Refuse the first text that cannot be scored, before any model runs."""
    for number, text in enumerate(texts, 1):
        if problem := text_problem(text, limit):
            raise ConceptXError(f"{'The text' if len(texts) == 1 else f'Text {number}'} {problem}.")


def check_range(name: str, number: object, lowest: int, highest: int) -> int:
    if not isinstance(number, Integral) or isinstance(number, bool) or not lowest <= int(number) <= highest:
        raise ConceptXError(f"{name} must be a whole number from {lowest} to {highest:,}, not {repr(number)[:40]}.")
    return int(number)
