"""Cut a text into words, as people see them."""

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_LETTERS = rf"[[\w$@]--[{_UNSPACED}\ufe0f\u200d]]+"
_SPELLED_OUT = r"(?!a )[A-Za-z](?:(?:\.[A-Za-z]){3,}|(?: [A-Za-z]){3,})(?![\w'\u2019])"
# Words keep what disguises them (id!ot, f**l, id||io||t, f o o l), and an emoji is a word.
_WORD = regex.compile(
    rf"(?V1){_SPELLED_OUT}|{_LETTERS}(?:(?:['\u2019-]|[*!#%|]+){_LETTERS})*"
    rf"|[{_UNSPACED}]+|(?=\p{{Extended_Pictographic}})\X"
)


def word_spans(text: str) -> list[tuple[int, int]]:
    """Return each word's start and end, in code points."""
    return [match.span() for match in _WORD.finditer(text)]
