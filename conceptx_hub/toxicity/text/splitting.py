"""Cut a text into words and sentences, as people see them."""

from itertools import pairwise

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_LETTERS = rf"[[\w$@]--[{_UNSPACED}\ufe0f\u200d]]+"
_SPELLED_OUT = r"(?!a )[A-Za-z](?:(?:\.[A-Za-z]){3,}|(?: [A-Za-z]){3,})(?![\w'\u2019])"
# Words keep what disguises them (id!ot, f**l, id||io||t, f o o l), and an emoji is a word.
_WORD = regex.compile(
    rf"(?V1){_SPELLED_OUT}|{_LETTERS}(?:(?:['\u2019-]|[*!#%|]+){_LETTERS})*"
    rf"|[{_UNSPACED}]+|(?=\p{{Extended_Pictographic}})\X"
)
_ABBREVIATION = r"\b(?:Mr|Mrs|Ms|Dr|Prof|St|vs|e\.g|i\.e|[A-HJ-Z])\."
_CLOSERS = r"""[\p{Pe}\p{Pf}"']"""
_BREAK = regex.compile(
    # An abbreviation is matched only to be skipped. A run of marks is tried once, from its start.
    rf"{_ABBREVIATION}(*SKIP)(*FAIL)"
    rf"|[\p{{Sentence_Terminal}}…]++{_CLOSERS}*+(?:\s++|(?<=[\u3002\uff01\uff1f])|(*SKIP)(*FAIL))"
    r"|[\n\r\u2028\u2029]\s*+"
)


def word_spans(text: str) -> list[tuple[int, int]]:
    """Return each word's start and end, in code points."""
    return [match.span() for match in _WORD.finditer(text)]


def split_sentences(text: str) -> list[str]:
    """Return pieces that join to make the text. Each keeps the space after it, so none of a real text's is blank."""
    first, last = len(text) - len(text.lstrip()), len(text.rstrip())
    cuts = [0]
    for found in _BREAK.finditer(text, first, last):
        if found.end() < last and text[cuts[-1] : found.end()].strip():
            cuts.append(found.end())
    return [text[start:end] for start, end in pairwise([*cuts, len(text)])]
