"""Cut a text into words, as people see them."""

from itertools import accumulate, pairwise

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc"
_LETTERS = rf"[[\w$@]--[{_UNSPACED}\ufe0f\u200d]]+"
_SPELLED_OUT = r"(?!a )[A-Za-z](?:(?:\.[A-Za-z]){3,}|(?: [A-Za-z]){3,})(?![\w'\u2019])"
# Words keep what disguises them (id!ot, f**l, id||io||t, f o o l), and an emoji is a word.
_WORD = regex.compile(
    rf"(?V1){_SPELLED_OUT}|{_LETTERS}(?:(?:['\u2019-]|[*!#%|]+){_LETTERS})*"
    rf"|(?P<unspaced>[{_UNSPACED}][{_UNSPACED}\u3099\u309a\uff70\uff9e\uff9f]*)|(?=\p{{Extended_Pictographic}})\X"
)
# Japanese changes script between words. A stem keeps a short ending, since alone it often means something else.
_JAPANESE_WORD = regex.compile(
    r"(?V1)\p{Han}+(?:[\p{Hiragana}--[はがをにのともでへや]]\p{Hiragana}?(?!\p{Hiragana}))?"
    r"|\p{Katakana}[^\p{Han}\p{Hiragana}]*|[^\p{Han}\p{Katakana}]+"
)
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")


def _unspaced_words(run: str) -> list[str]:
    if _KANA.search(run):
        return _JAPANESE_WORD.findall(run)
    import rjieba  # Its dictionary is loaded for the first Chinese text.

    return rjieba.cut(run)


def word_spans(text: str) -> list[tuple[int, int]]:
    """Return each word's start and end, in code points."""
    if text.isascii():
        return [match.span() for match in _WORD.finditer(text)]
    spans: list[tuple[int, int]] = []
    for match in _WORD.finditer(text):
        words = _unspaced_words(match[0]) if match["unspaced"] else [match[0]]
        spans += pairwise(accumulate(map(len, words), initial=match.start()))
    return spans
