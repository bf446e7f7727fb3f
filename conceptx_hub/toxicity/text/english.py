"""Know the common words of English comments, slang and abuse included. `scripts/build_english_words.py` lists them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

WORDS_FILE = Path(__file__).with_name("english_words.txt")
WORD = re.compile(r"[^\W\d_]{2,}")  # A lone letter belongs to every language.
_NEIGHBOURS = 2  # On each side.
_NEARLY_ALL = 0.8
_TELLING_LETTERS = 4  # Without their accents, many Vietnamese syllables are short English words.
_DRAWN_OUT = re.compile(r"(.)\1{2,}")


@cache
def _words() -> frozenset[str]:
    return frozenset(WORDS_FILE.read_text("ascii").split())


def is_english(word: str) -> bool:
    """Say whether English comments often have a word, in any letter case and even if it is drawn out ("sooo")."""
    word, words = word.lower(), _words()
    if word in words or not _DRAWN_OUT.search(word):
        return word in words
    return _DRAWN_OUT.sub(r"\1", word) in words or _DRAWN_OUT.sub(r"\1\1", word) in words


def is_all_english(text: str) -> bool:
    """Say whether nearly all of a text's words are English, and not only short ones."""
    words = WORD.findall(text)
    known = [word for word in words if is_english(word)]
    return len(known) >= _NEARLY_ALL * len(words) and any(len(word) >= _TELLING_LETTERS for word in known)


def meant_as_english(words: Sequence[str], respelled: Sequence[bool]) -> Iterator[bool]:
    """Say of each of a text's words, in plain letters, whether it and its neighbours are mostly English.

    A word counts twice for itself, so that one name beside it does not matter, and a sentence in another language does.
    """
    known = telling = list(map(is_english, words))
    if not all(known):
        doubted = (changed and len(word) < _TELLING_LETTERS for word, changed in zip(words, respelled, strict=True))
        telling = [one and not doubt for one, doubt in zip(known, doubted, strict=True)]
    for at, own in enumerate(known):
        near = [*telling[max(0, at - _NEIGHBOURS) : at], own, own, *telling[at + 1 : at + 1 + _NEIGHBOURS]]
        yield 2 * sum(near) >= len(near) + own
