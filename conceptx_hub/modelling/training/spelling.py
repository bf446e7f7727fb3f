"""Disguised spellings, made by code."""

import re
from collections.abc import Callable, Collection

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

_DIGITS = dict(zip("aeiost", "431057", strict=True))
_SYMBOLS = dict(zip("aisoeu", "@!$***", strict=True))
_LEET = dict(zip("aeiostlgb", ["44@", "3", "11!", "0", "55$", "7", "1", "9", "8"], strict=True))
_WORD = re.compile(r"[A-Za-z]{4,}")
_ANY_WORD = re.compile(r"[A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u017e\u0400-\u04ff]{3,}")  # Latin and Cyrillic.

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


def _leet(word: str, rng: np.random.Generator) -> str:
    share = rng.choice([0.4, 0.7, 1.0])
    options = (_LEET.get(letter.lower(), letter) if rng.random() < share else letter for letter in word)
    return "".join(letters[rng.integers(len(letters))] for letters in options)


def _space_out(word: str, rng: np.random.Generator) -> str:
    return "    ..-_*\n\n"[rng.integers(11)].join(word)


def _split(word: str, rng: np.random.Generator) -> str:
    at = rng.integers(1, len(word))
    return word[:at] + "   .-"[rng.integers(5)] + word[at:]


def _stretch(word: str, rng: np.random.Generator) -> str:
    at = rng.integers(1, len(word))
    return word[:at] + word[at] * rng.integers(1, 5) + word[at:]


_WORD_TRICKS: dict[str, Trick] = {
    "digits": _substitute(_DIGITS),
    "symbols": _substitute(_SYMBOLS),
    "swapped": _swap,
    "dropped": _drop,
    "spelled_out": _spell_out,
}
TRICKS = (*_WORD_TRICKS, "underscores")
_TRAINING_TRICKS = (*_WORD_TRICKS.values(), _leet, _leet, _leet, _space_out, _space_out, _split, _stretch)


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


def _run_together(text: str, rng: np.random.Generator) -> str:
    words = text.split(" ")
    at, count = rng.integers(max(1, len(words) - 1)), rng.integers(2, 6)
    words[at : at + count] = [("", "", "_", ".", "-")[rng.integers(5)].join(words[at : at + count])]
    return " ".join(words)


def respell(text: str, share: float, rng: np.random.Generator) -> str:
    """Disguise about `share` of a text's telling words, and at least one, by any one trick."""
    if (choice := rng.integers(len(_TRAINING_TRICKS) + 3)) >= len(_TRAINING_TRICKS):
        return "_".join(text.split()) if choice == len(_TRAINING_TRICKS) else _run_together(text, rng)
    trick = _TRAINING_TRICKS[choice]
    shortest = 4 if trick in (_swap, _drop) else 3
    words = [word for word in _ANY_WORD.findall(text) if len(word) >= shortest and is_content_word(word.lower())]
    chosen = {words[at] for at in rng.permutation(len(words))[: max(1, round(share * len(words)))]}
    return _ANY_WORD.sub(lambda found: trick(found[0], rng) if found[0] in chosen else found[0], text)
