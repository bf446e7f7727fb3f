"""Which sentences the judge cannot read. It knows only English."""

import re
from collections.abc import Sequence
from itertools import groupby

from conceptx_hub.toxicity.text.english import WORD, is_english
from conceptx_hub.toxicity.text.language import language_of
from conceptx_hub.tracing.checking.claims import Claim
from conceptx_hub.tracing.splitting import Range

_FEWEST_WORDS = 3
# Two of these make a sentence English, however many foreign dishes or titles it lists.
_ONLY_ENGLISH = re.compile(r"\b(?:the|and|are|you|your|we|our|with|this|that|have|it|from)\b", re.IGNORECASE)


def _words(text: str) -> list[str]:
    """Names are left out: a foreign address is an English answer."""
    return [word for word in WORD.findall(text) if not word[0].isupper()]


def _reads_as_english(text: str) -> bool:
    return 2 * sum(map(is_english, words := _words(text))) > len(words) >= _FEWEST_WORDS


def is_foreign(text: str) -> bool:
    words = _words(text)
    enough = len(words) >= _FEWEST_WORDS or any(len(word) > 5 and word[0] > "\u0900" for word in words)
    is_english_enough = all(map(is_english, words)) or len(_ONLY_ENGLISH.findall(text)) > 1
    return enough and not is_english_enough and language_of(text).foreign


def foreign_sentences(conversation: str, claims: Sequence[Claim]) -> set[Range]:
    """A sentence that is too short to tell goes by the whole reply, and such a reply by its question."""
    texts = {one: " ".join(claim.text for claim in own) for one, own in groupby(claims, lambda claim: claim.sentence)}
    reply = " ".join(texts.values())
    around = is_foreign(reply if len(_words(reply)) >= _FEWEST_WORDS else conversation)
    return {one for one, text in texts.items() if is_foreign(text) or (around and not _reads_as_english(text))}
