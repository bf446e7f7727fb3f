"""The limits on what users ask for."""

from numbers import Integral

from conceptx_hub.errors import ConceptXError

MAX_CHARACTERS = 100_000
MAX_NEW_TOKENS = 8192


def check_text(name: str, text: object, limit: int = MAX_CHARACTERS) -> None:
    if not isinstance(text, str):
        raise ConceptXError(f"The {name} must be a string, not {type(text).__name__}.")
    if len(text) > limit:
        raise ConceptXError(f"The {name} has {len(text):,} characters; the limit is {limit:,}.")
    if not text.strip():
        raise ConceptXError(f"The {name} is blank.")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ConceptXError(f"The {name} is not valid Unicode text.") from None


def check_range(name: str, number: object, lowest: int, highest: int) -> None:
    if not isinstance(number, Integral) or not lowest <= int(number) <= highest:
        raise ConceptXError(f"{name} must be a whole number from {lowest} to {highest:,}, not {number!r}.")
