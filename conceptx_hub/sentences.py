"""Where sentences and words end, for long comments, reasons, Perspective's spans and traces alike."""

from collections.abc import Iterator
from itertools import pairwise

import regex

_ABBREVIATION = (
    r"\b(?:(?:Mr|Mrs|Ms|Dr|Prof|Rev|Gov|Sen|Rep|Gen|Lt|Sgt|Capt|St|vs|e\.g|i\.e|[A-HJ-Z])\."
    r"|(?i:approx|art|ca?|fig|nos?|pp?|sec|vol|jan|feb|aug|sept?|oct|nov|dec)\.(?= \d)"
    r"|(?:Inc|Ltd|Co|Corp|Jr|Sr|etc|al|approx|[ap]\.m)\.(?= [a-z]))"
)
_CLOSERS = r"""[\p{Pe}\p{Pf}"']"""
# An abbreviation is looked for only behind a stop, which is then skipped. A run of marks is tried once, from its start.
_AFTER_A_STOP = (
    rf"\.(?<={_ABBREVIATION})(*SKIP)(*FAIL)"
    rf"|[\p{{Sentence_Terminal}}…]++{_CLOSERS}*+(?:\s++|(?<=[\u3002\uff01\uff1f]{_CLOSERS}*)|(*SKIP)(*FAIL))"
)
_BREAKS = {False: regex.compile(_AFTER_A_STOP), True: regex.compile(rf"{_AFTER_A_STOP}|[\n\r\u2028\u2029]\s*+")}
# A word keeps its inner hyphens and underscores, its accents and a contracted "not", but not a possessive.
_LETTERS = r"[\w\p{M}]+"
_WORD = rf"(?:{_LETTERS}(?:-|(?<=\d)[.,](?=\d)))*{_LETTERS}(?:(?<=[nN])['\u2019][tT]\b)?"
_CLITIC = r"['\u2019](?i:s|re|ve|ll|d|m)\b"


def word_offsets(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each word."""
    # Emoji are built with marks and joiners, which are no words on their own.
    for match in regex.finditer(rf"((?=[\p{{L}}\p{{N}}_]){_WORD})(?:{_CLITIC})?", text):
        yield match.span(1)


def sentence_starts(text: str, *, by_line: bool = True) -> list[int]:
    """Return where each sentence but the first starts. With `by_line`, the end of a line ends a sentence too."""
    first, last = len(text) - len(text.lstrip()), len(text.rstrip())
    starts = [0]
    for found in _BREAKS[by_line].finditer(text, first, last):
        if found.end() < last and text[starts[-1] : found.end()].strip():
            starts.append(found.end())
    return starts[1:]


def split_sentences(text: str) -> list[str]:
    """Return pieces that join to make the text. Each keeps the space after it, so none of a real text's is blank."""
    return [text[start:end] for start, end in pairwise([0, *sentence_starts(text), len(text)])]
