"""Lines of text that were copied from a chat or a README."""

import re
from collections.abc import Iterable, Iterator

OPENING_FENCE = re.compile(r"```[a-z]*\s*", re.IGNORECASE)


def unfenced(lines: Iterable[str]) -> Iterator[str]:
    """Yield the lines with a code fence around all of them made blank, so that each keeps its number."""
    remaining = iter(lines)
    first = next(remaining, "")
    if not OPENING_FENCE.fullmatch(first):
        yield first
        yield from remaining
        return
    yield "\n"
    held: list[str] = []  # A fence, and the blank lines after it: it closes the file only if nothing else follows.
    for line in remaining:
        if line.strip():
            yield from held
            held.clear()
        if held or line.strip() == "```":
            held.append(line)
        else:
            yield line
