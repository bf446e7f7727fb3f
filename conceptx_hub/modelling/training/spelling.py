"""Disguised spellings, made by code."""

import re
from collections.abc import Callable, Collection

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

_DIGITS = dict(zip("aeiost", "431057", strict=True))
_SYMBOLS = dict(zip("aisoeu", "@!$***", strict=True))
_WORD = re.compile(r"[A-Za-z]{4,}")

Trick = Callable[[str, np.random.Generator], str]


def _substitute(table: dict[str, str]) -> Trick:
    def trick(word: str, rng: np.random.Generator) -> str:
        places = [at for at, letter in enumerate(word) if at and letter.lower() in table]
        chosen = rng.permutation(places)[: rng.integers(1, 3)]
        return "".join(table[letter.lower()] if at in chosen else letter for at, letter in enumerate(word))

    return trick


def _swap(word: str, rng: np.random.Generator) -> str:
    at = rng.integers(1, len(word) - 2)
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def _drop(word: str, rng: np.random.Generator) -> str:
    at = rng.integers(1, len(word) - 1)
    return word[:at] + word[at + 1 :]


def _spell_out(word: str, rng: np.random.Generator) -> str:
    return str(rng.choice([" ", " ", ".", "-"])).join(word)


_WORD_TRICKS: dict[str, Trick] = {
    "digits": _substitute(_DIGITS),
    "symbols": _substitute(_SYMBOLS),
    "swapped": _swap,
    "dropped": _drop,
    "spelled_out": _spell_out,
}
TRICKS = (*_WORD_TRICKS, "underscores")


def is_content_word(word: str) -> bool:
    stem = word.removesuffix("n't").partition("'")[0]
    filler = stem in ENGLISH_STOP_WORDS or stem in {"ca", "wo", "does", "did", "just", "like"}
    return not filler and not word.isdigit() and (len(word) > 2 or not word.isascii())


def content_words(text: str) -> list[str]:
    """Return the words that are long enough to disguise, in lower case."""
    return [word for word in _WORD.findall(text.lower()) if is_content_word(word)]


def disguise(text: str, trick: str, words: Collection[str], rng: np.random.Generator) -> str:
    """Respell some lower-case `words` wherever they occur; "underscores" instead joins the whole text."""
    if trick == "underscores":
        return "_".join(text.split())
    return _WORD.sub(lambda found: _WORD_TRICKS[trick](found[0], rng) if found[0].lower() in words else found[0], text)
