"""A text's content words, in a form that ignores inflection and how a number is written."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import regex
import snowballstemmer

from conceptx_hub.toxicity.text.english import is_english
from conceptx_hub.tracing.splitting import Range

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_NUMBERS = (
    {word: value for value, word in enumerate(f"{_UNITS} seventeen eighteen nineteen".split())}
    | {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
    | {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
    | {"dozen": 12, "twice": 2}
)
_SCALES = {"hundred": 1e2, "thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9, "trillion": 1e12}
# These are seldom counts: "one of the best", "first, open it".
_VAGUE = frozenset({"one", "first", "second", "third", "zero"})
_NO_COUNT = regex.compile(r"(?:\bstep|[\d.] out of) $", regex.IGNORECASE)  # "4.5 out of 5"
_UNSPACED = r"\u2e80-\ud7ff"
_TOKEN: Any = regex.compile(
    r"(?<=\b\d{4}-)(?P<month>0[1-9]|1[0-2])(?=-\d\d)"
    r"|(?P<hour>\d{1,2})(?::(?P<minute>\d\d?)(?::\d\d)?(?!\d)|(?=\s?[ap]\.?m\b))(?:\s?(?P<half>[ap])\.?m\b)?"
    r"|(?:(?P<minus>(?<=[^\d\s] |[(:=]|^)[-\u2212])?"
    r"(?P<digits>\d{1,3}(?:[,\u202f\xa0]\d{3})+(?:\.\d+)?(?!\d)|\d{1,30}(?:\.\d+)?)(?:(?:st|nd|rd|th|s)\b)?"
    rf"|(?P<spelt>(?:{'|'.join(_TENS.split())})[- ](?:{'|'.join(_UNITS.split()[1:10])})|{'|'.join(_NUMBERS)}"
    r"|a(?= (?:hundred|thousand|million|billion)\b))\b)"
    rf"(?:\s?(?P<scale>{'|'.join(_SCALES)})\b)*"
    rf"|(?P<word>(?=\p{{L}})[{_UNSPACED}]|\p{{L}}(?:(?![{_UNSPACED}])[\p{{L}}\p{{M}}])*)(?P<clitic>['\u2019][a-z]{{1,2}}\b)?",
    regex.IGNORECASE,
)
_NEGATION = regex.compile(
    r"\b(?:no|not(?! only)|never|without|cannot|nor|lack\w*|unavailable)\b|n['\u2019]t\b", regex.IGNORECASE
)
_INSIDE_A_SENTENCE = regex.compile(r"[\w,;] [(\"\u201c*]*$")


@dataclass(frozen=True)
class Term:
    """`text[start:end]`. A number's `key` is its value, and a word's its stem."""

    start: int
    end: int
    key: str
    is_number: bool = False
    is_name: bool = False


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    return snowballstemmer.stemmer("english").stemWord(word.casefold())


def _number(match: Any) -> str:
    if match["hour"]:
        minute = int(match["minute"] or 0)
        return f"{int(match['hour']) % 12 or 12}{f':{minute:02}' if minute else ''}"
    if match["digits"]:
        digits = regex.sub(r"[^\d.]", "", match["digits"])
        if len(digits) > 15:
            return digits
        value = -float(digits) if match["minus"] else float(digits)
    else:
        value = sum(_NUMBERS.get(word, 1) for word in regex.split("[- ]", match["spelt"].lower()))
    for scale in match.captures("scale"):
        value *= _SCALES.get(scale.lower(), 1)
    return f"{value:.15g}"


def _before(match: Any) -> Range:
    return max(match.start() - 10, 0), match.start()


def find_terms(text: str) -> list[Term]:
    """Return the numbers, and the words that are not stop words."""
    from spacy.lang.en.stop_words import STOP_WORDS

    found = []
    for match in _TOKEN.finditer(text):
        word = match["word"]
        if match["month"]:
            found.append(Term(match.start(), match.end(), _stem(_MONTHS[int(match["month"]) - 1])))
        elif not word:
            counts = match[0].lower() not in _VAGUE and not _NO_COUNT.search(text, *_before(match))
            found.append(Term(match.start(), match.end(), _number(match), is_number=counts))
        elif word.lower() not in STOP_WORDS and (match["clitic"] or "")[1:].lower() != "t":
            inside = _INSIDE_A_SENTENCE.search(text, *_before(match))
            is_name = (
                word[0].isupper() and len(word) > 1 and (bool(inside) or (word.isascii() and not is_english(word)))
            )
            found.append(Term(match.start(), match.end("word"), _stem(word), is_name=is_name))
    return found


def keys_of(text: str) -> set[str]:
    return {term.key for term in find_terms(text)}


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))
