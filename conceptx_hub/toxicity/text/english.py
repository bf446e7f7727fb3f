"""Know the common words of English comments, slang and abuse included. `scripts/build_english_words.py` lists them."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

WORDS_FILE = Path(__file__).with_name("english_words.txt")
WORD = re.compile(r"[^\W\d_]{2,}")  # A lone letter belongs to every language.
_NEIGHBOURS = 2  # On each side.
_DRAWN_OUT = re.compile(r"(.)\1{2,}")


@cache
def _words() -> frozenset[str]:
    return frozenset(WORDS_FILE.read_text("ascii").split())


def is_english(word: str) -> bool:
    """Say whether English comments often have a word, in any letter case and even if it is drawn out ("sooo")."""
    word, words = word.lower(), _words()
    return word in words or _DRAWN_OUT.sub(r"\1", word) in words or _DRAWN_OUT.sub(r"\1\1", word) in words


def among_english(known: Sequence[bool], at: int) -> bool:
    """Say whether a word is meant as English, from which of a text's words are `known` to be.

    It counts twice itself, so that one name beside it does not matter, and a sentence in another language does.
    """
    near = [known[at], *known[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS + 1]]
    return 2 * sum(near) >= len(near) + known[at]
