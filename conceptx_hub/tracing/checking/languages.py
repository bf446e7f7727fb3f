"""Which sentences the judge cannot read. It knows only English."""

from collections.abc import Sequence
from itertools import groupby

import regex

from conceptx_hub.toxicity.text.english import is_english
from conceptx_hub.toxicity.text.language import language_of
from conceptx_hub.tracing.checking.claims import Claim
from conceptx_hub.tracing.splitting import Range

# Names are left out, since a foreign address is an English answer. In a script with no spaces, a letter is a word.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Thai}]|\b[\p{Ll}\p{Lo}][\p{L}\p{M}]+")
_FEWEST_WORDS = 3
# Two of these make a sentence English, however many foreign dishes or titles it lists.
_ONLY_ENGLISH = regex.compile(r"(?i)\b(?:the|and|are|you|your|we|our|with|this|that|have|it|from|yes|what|which)\b")


def _english_share(text: str) -> float:
    words = _WORD.findall(text)
    return sum(map(is_english, words)) / len(words) if words else 0


def is_foreign(text: str) -> bool:
    may_be = len(_WORD.findall(text)) >= _FEWEST_WORDS and len(_ONLY_ENGLISH.findall(text)) < 2
    return may_be and _english_share(text) < 0.75 and language_of(text).foreign


def foreign_sentences(conversation: str, claims: Sequence[Claim]) -> set[Range]:
    """A sentence that is too short to tell goes by the whole reply, and such a reply by its question."""
    texts = {one: " ".join(claim.text for claim in own) for one, own in groupby(claims, lambda claim: claim.sentence)}
    reply = " ".join(texts.values())
    telling = reply if len(_WORD.findall(reply)) > _FEWEST_WORDS else conversation
    around = is_foreign(telling) and language_of(telling).code is not None
    return {
        one
        for one, text in texts.items()
        if is_foreign(text) or (around and not _ONLY_ENGLISH.search(text) and language_of(text).code != "en")
    }
