"""Cut a text into words, as people see them, and know those that a reason leaves out."""

from itertools import accumulate, pairwise

import regex

from conceptx_hub.toxicity.text.undisguise import undisguise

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
_MENTION = regex.compile(r"@(?!ss|\$)[\p{L}\p{N}_]")  # "@" also stands in for the first letter of one rude word.
# Words that say nothing about a kind of abuse, so a reason's quotation never starts or ends with one.
_FILLER_WORDS = frozenset(
    """a about after again all also am an and any are aren't as at be because been before being but by can can't cant
    could did didn't do does doesn't don't dont even ever for from get gets go going gonna got had has have he he's her
    here him his how i i'd i'll i'm i've if im in into is isn't it it's its just let like me more most much my no not
    now of oh on one only or other our out really s said say she she's should so some still such than that that's thats
    the their them then there there's these they they'll they're this those to too u ur us very was wasn't we we'll
    we're well were what what's when where which while who why will with won't would ya you you'd you'll you're you've
    your youre""".split()  # noqa: SIM905
)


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


def is_filler(word: str) -> bool:
    """Say whether a word tells nothing about a kind of abuse: a common one, or the name of whoever is addressed."""
    plain = (word if word.isascii() else undisguise(word)).lower()
    return plain in _FILLER_WORDS or bool(_MENTION.match(plain))
