"""Which texts can be scored, and how many are held at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from conceptx_hub.errors import ConceptXError

MAX_CHARACTERS = 100_000
_CHUNK_TEXTS = 1024
_CHUNK_CHARACTERS = 400_000

Item = TypeVar("Item")


def text_problem(text: object, limit: int = MAX_CHARACTERS) -> str | None:
    """Say why a text cannot be scored, if it cannot."""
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


def check_texts(texts: Sequence[str], limit: int = MAX_CHARACTERS) -> None:
    """Refuse the first text that cannot be scored, before any model runs."""
    for number, text in enumerate(texts, 1):
        if problem := text_problem(text, limit):
            raise ConceptXError(f"{'The text' if len(texts) == 1 else f'Text {number}'} {problem}.")


def chunks(items: Iterable[Item], characters: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Cut a stream into lists that are large enough to sort into full batches, and small enough to bound memory."""
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        size += characters(item)
        if len(chunk) == _CHUNK_TEXTS or size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
