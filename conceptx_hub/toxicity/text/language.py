"""Name the language of a text, or say that it is too short to tell, and say whether a model can read it."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from threading import Lock
from typing import Any, NamedTuple

import regex

from conceptx_hub.sentences import split_sentences
from conceptx_hub.toxicity.text.english import WORD, is_all_english, is_english
from conceptx_hub.toxicity.text.excerpts import Excerpt
from conceptx_hub.toxicity.text.markup import Post, as_post
from conceptx_hub.toxicity.text.undisguise import spellings_of

# The detector knows many more. Dialects and rare neighbours would only share out a short text's few clues.
NAMES = dict(
    entry.split(":")
    for entry in """am:Amharic ar:Arabic bg:Bulgarian bn:Bengali ca:Catalan cs:Czech da:Danish de:German el:Greek
    en:English es:Spanish et:Estonian fa:Persian fi:Finnish fr:French gu:Gujarati he:Hebrew hi:Hindi hr:Croatian
    hu:Hungarian hy:Armenian id:Indonesian it:Italian ja:Japanese ka:Georgian km:Khmer kn:Kannada ko:Korean lo:Lao
    lt:Lithuanian lv:Latvian ml:Malayalam mr:Marathi my:Burmese nl:Dutch no:Norwegian pa:Punjabi pl:Polish
    pt:Portuguese ro:Romanian ru:Russian si:Sinhala sk:Slovak sl:Slovene sq:Albanian sr:Serbian sv:Swedish sw:Swahili
    ta:Tamil te:Telugu th:Thai tl:Tagalog tr:Turkish uk:Ukrainian ur:Urdu vi:Vietnamese zh:Chinese""".split()  # noqa: SIM905
)
# A few words often suit a rarer language by chance, so one of those needs more evidence.
_COMMON = {"ar", "de", "en", "es", "fr", "hi", "id", "it", "ja", "ko", "nl", "pl", "pt", "ru", "tr", "uk", "zh"}
_RARER_WEIGHT = 0.2

_SAMPLE_CHARACTERS = 1000
_NOT_PROSE = re.compile(r"(?<![!-~])[!-~]*?(?:://|www\.|[@#/\\_=]|\d[A-Za-z])[!-~]*")  # Links, handles, code, l33t.
_LAUGHTER = re.compile(r"\b(?=[a-z]{4})([a-z])\1*+(?:([a-z])(?:\1|\2)*+)?\b")  # Only two letters: "hahaha", "kkkk".
# Faces are drawn with lone letters, and three Latin ones are an abbreviation as often as a word.
_ENOUGH = regex.compile(r"(?V1)[\p{Han}\p{Hangul}]|([\p{L}--\p{Latin}])\p{M}*+(?!\1)\p{L}|\p{L}{2}(?:\P{L}*+\p{L}){2}")
_CLAUSE_BREAK = re.compile(r'[,;:] |["\u201c\u201d()]')
_LATIN_LETTER = regex.compile(r"\p{Latin}")
# Chosen on validation rows. Each word that English has, or lacks, multiplies the odds of English.
_KNOWN_WORD, _UNKNOWN_WORD, _MOST_WORDS = 3.0, 0.25, 20
_SETTLED_FROM = 1e5  # Such odds need no detector, which is slow, and overturns none from 100 up in real comments.
_ENGLISH_FROM, _FOREIGN_UP_TO = 0.5, 0.02  # The chance of English.
_SURE_FROM = 0.8  # The chance of one language, or of all that a model does not read.
_SENTENCE_SURE_FROM = 0.95  # A text has many sentences, and so many chances of a mistake.
_loading = Lock()


class Language(NamedTuple):
    code: str | None  # ISO 639-1, or None when unsure.
    foreign: bool  # It is not English, whichever language it is.


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    detector = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    detector.set_languages(list(NAMES))
    return detector


class _Prose(NamedTuple):
    text: str
    known: int  # How many of its different words are English.
    unknown: int


def _prose(visible: str) -> _Prose:
    """Accents and look-alike letters may be English in disguise. If not, they help to tell the language."""
    text, *respelled = (_NOT_PROSE.sub("", one.plain) for one in spellings_of(Excerpt.of(visible), english=False))
    text = _LAUGHTER.sub("", next(filter(is_all_english, respelled), text).lower())
    known = list(map(is_english, set(WORD.findall(text))))
    return _Prose(text, sum(known), len(known) - sum(known))


def _chances(prose: _Prose) -> dict[str, float]:
    """Return each language's probability, or nothing if there is too little to go by."""
    if not _ENOUGH.search(prose.text):
        return {}
    scale = min(1, _MOST_WORDS / max(1, prose.known + prose.unknown))
    odds = _KNOWN_WORD ** (scale * prose.known) * _UNKNOWN_WORD ** (scale * prose.unknown)
    if odds >= _SETTLED_FROM and prose.text.isascii():
        return {"en": 1.0}
    with _loading:
        detector = _detector()
    weights = {code: one if code in _COMMON else _RARER_WEIGHT * one for code, one in detector.rank(prose.text)}
    weights["en"] *= odds
    if not _LATIN_LETTER.search(prose.text):  # From one character, the detector would favour English.
        weights["en"] = 0
    total = sum(weights.values())
    return {code: weight / total for code, weight in weights.items()}


def _chances_at_the_start(text: str | Post) -> dict[str, float]:
    return _chances(_prose(as_post(text).visible(_SAMPLE_CHARACTERS)))


def _is_foreign(chances: dict[str, float]) -> bool:
    return bool(chances) and chances["en"] <= _FOREIGN_UP_TO


def _outside(chances: dict[str, float], languages: Collection[str]) -> float:
    return sum(chance for code, chance in chances.items() if code not in languages)


def language_of(text: str | Post) -> Language:
    """Return the language in which a text starts."""
    if not (chances := _chances_at_the_start(text)):
        return Language(None, False)
    if chances["en"] >= _ENGLISH_FROM:
        return Language("en", False)
    code, foreign = max(chances, key=chances.__getitem__), _is_foreign(chances)
    return Language(code if foreign and chances[code] >= _SURE_FROM else None, foreign)


def _foreign_sentences(text: str | Post) -> Iterator[dict[str, float]]:
    """Yield the chances of each part that the whole would hide, such as a reply under an English quotation."""
    fewest_words: dict[str, int] = {}  # Fewer are often a name.
    for sentence in split_sentences(as_post(text).visible()):
        fewest_words |= dict.fromkeys(_CLAUSE_BREAK.split(sentence), 3) | {sentence: 2}
    for part, fewest in fewest_words.items() if len(fewest_words) > 1 else ():
        words = WORD.findall(part)
        if part.isascii() and 2 * sum(map(is_english, words)) > len(words):  # Far quicker than the detector.
            continue
        prose = _prose(part[:_SAMPLE_CHARACTERS])
        is_long_enough = prose.known + prose.unknown >= fewest or not _LATIN_LETTER.search(prose.text)
        if prose.unknown >= prose.known and is_long_enough and _is_foreign(chances := _chances(prose)):
            yield chances


def is_unread(text: str | Post, language: Language, languages: Collection[str]) -> bool:
    """Say whether a model of these languages should warn of a text, whose `language_of` is given."""
    if set(languages) == {"en"}:
        return language.foreign or any(_foreign_sentences(text))
    if language.code and language.code not in languages:
        return True
    # Close neighbours share out the chances, so a text may be in none of a model's languages and yet have no name.
    if language.foreign:
        return not language.code and _outside(_chances_at_the_start(text), languages) >= _SURE_FROM
    return any(_outside(chances, languages) >= _SENTENCE_SURE_FROM for chances in _foreign_sentences(text))


def is_plainly_english(text: str) -> bool:
    """Say whether a text is English, with no part in another language."""
    return language_of(text).code == "en" and not any(_foreign_sentences(text))
