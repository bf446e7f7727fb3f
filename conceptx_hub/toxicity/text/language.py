"""Name the language of a text, or say that it is too short to tell."""

import re
from functools import cache
from threading import Lock
from typing import Any, NamedTuple

import regex

from conceptx_hub.sentences import split_sentences
from conceptx_hub.toxicity.text.markup import visible_text
from conceptx_hub.toxicity.text.undisguise import undisguise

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
_ANY_WORD = regex.compile(r"\p{L}\P{L}*+\p{L}|[\p{Han}\p{Hangul}]")  # Faces are drawn with a lone letter.
_LATIN_LETTER = regex.compile(r"\p{Latin}")
_SHORTEST_SENTENCE = 12  # Bytes.
# Chosen on validation rows. Odds are those of the likeliest language against English.
_ENGLISH_UP_TO_ODDS = 1.5
_FOREIGN_FROM_ODDS = 25
_FOREIGN_FROM, _NAMED_FROM = 0.2, 0.4  # The likeliest language's probability.
_loading = Lock()


class Language(NamedTuple):
    code: str | None  # ISO 639-1, or None when unsure.
    foreign: bool  # It is not English, whichever language it is.

    def is_among(self, languages: list[str]) -> bool:
        """Say whether a model of these languages can be taken to read the text."""
        return self.code in languages if self.code else not self.foreign or languages != ["en"]


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    detector = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    detector.set_languages(list(NAMES))
    return detector


def _detect(prose: str) -> Language:
    with _loading:
        detector = _detector()
    weights = {code: one if code in _COMMON else _RARER_WEIGHT * one for code, one in detector.rank(prose.lower())}
    if not _LATIN_LETTER.search(prose):  # One character is too little for the detector, which then favours English.
        weights["en"] = 0
    code, total = max(weights, key=weights.__getitem__), sum(weights.values())
    probability, english = weights[code] / total, weights["en"] / total
    if probability <= _ENGLISH_UP_TO_ODDS * english:
        return Language("en", False)
    foreign = not english or probability >= max(_FOREIGN_FROM, _FOREIGN_FROM_ODDS * english)
    return Language(code if foreign and probability >= _NAMED_FROM else None, foreign)


def language_of(text: str) -> Language:
    """Return the language in which a text starts."""
    given = visible_text(text, _SAMPLE_CHARACTERS)
    as_english = _NOT_PROSE.sub("", undisguise(given))
    if not _ANY_WORD.search(as_english):
        return Language(None, False)
    # Accents and look-alike letters may be English in disguise. If not, they help to tell the language.
    found = _detect(as_english)
    if found.code == "en" or given.isascii():
        return found
    as_written = _NOT_PROSE.sub("", undisguise(given, english=False))
    return found if as_written == as_english else _detect(as_written)


def has_foreign_sentence(text: str) -> bool:
    """Notice a part that the whole would hide, such as a reply under an English quotation."""
    sentences = split_sentences(text)
    telling = (one for one in sentences if len(one.encode(errors="replace")) >= _SHORTEST_SENTENCE)
    return len(sentences) > 1 and any(language_of(one).foreign for one in telling)
