"""Cut a comment into sentences."""

from itertools import pairwise

import regex

_ABBREVIATION = r"\b(?:Mr|Mrs|Ms|Dr|Prof|St|vs|e\.g|i\.e|[A-HJ-Z])\."
_CLOSERS = r"""[\p{Pe}\p{Pf}"']"""
_BREAK = regex.compile(
    # An abbreviation is matched only to be skipped. A run of marks is tried once, from its start.
    rf"{_ABBREVIATION}(*SKIP)(*FAIL)"
    rf"|[\p{{Sentence_Terminal}}…]++{_CLOSERS}*+(?:\s++|(?<=[\u3002\uff01\uff1f])|(*SKIP)(*FAIL))"
    r"|[\n\r\u2028\u2029]\s*+"
)


def split_sentences(text: str) -> list[str]:
    """Return pieces that join to make the text. Each keeps the space after it, so none of a real text's is blank."""
    first, last = len(text) - len(text.lstrip()), len(text.rstrip())
    cuts = [0]
    for found in _BREAK.finditer(text, first, last):
        if found.end() < last and text[cuts[-1] : found.end()].strip():
            cuts.append(found.end())
    return [text[start:end] for start, end in pairwise([*cuts, len(text)])]
