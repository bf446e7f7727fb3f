"""Two small changes to a source's words that the judge can miss: a "not", and one character of a code."""

import re
from collections.abc import Sequence

from conceptx_hub.tracing.checking.evidence import Fact

_CODE = re.compile(r"\b[A-Z]+-?\d[\w-]*")
_FEWEST_WORDS = 6  # A shorter copy may be chance, and the judge reads it well.


def _words(text: str) -> str:
    spelt_out = re.sub(r"\bcan(?:not|.t)\b", "can not", text.lower())
    return " ".join(re.findall(r"\w+", re.sub(r"n['\u2019]t\b|\bnever\b", " not", spelt_out)))


def _flipped(claim: str, facts: Sequence[Fact]) -> Fact | None:
    own = _words(claim).removesuffix(" not").split()
    if len(own) < _FEWEST_WORDS or own[0] == "not":
        return None
    pattern = re.compile(rf"\b{' (?:not )?'.join(word for word in own if word != 'not')}\b")
    copies = {fact: found[0].split() for fact in facts if (found := pattern.search(_words(fact.text)))}
    flipped = (fact for fact, copy in copies.items() if abs(len(copy) - len(own)) == 1)
    return None if own in copies.values() else next(flipped, None)


def _miscopied(claim: str, facts: Sequence[Fact], chat: str) -> Fact | None:
    for code in (one for one in _CODE.findall(claim) if one.casefold() not in chat):
        for fact in facts:
            rivals = (one for one in _CODE.findall(fact.text) if len(one) == len(code) and one not in claim)
            if any(sum(map(str.__ne__, code, one)) == 1 for one in rivals):
                return fact
    return None


def changed_fact(claim: str, facts: Sequence[Fact], chat: str) -> Fact | None:
    """Return the fact that a claim copies with such a change. `chat` is all of the chat's text, case-folded."""
    return _flipped(claim, facts) or _miscopied(claim, facts, chat)
