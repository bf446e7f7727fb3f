"""Plain contradictions. The entailment model alone sees them where there are none, so the words must show one too."""

import re

import numpy as np

from conceptx_hub.prompts.lexicon import lexicon
from conceptx_hub.prompts.tracing.checking.claims import Claim
from conceptx_hub.prompts.tracing.checking.evidence import Evidence, Fact
from conceptx_hub.prompts.tracing.checking.reading import Entail, Reading
from conceptx_hub.prompts.tracing.checking.terms import find_terms

_NEGATION = re.compile(
    r"\b(?:no|not(?! only)|never|without|cannot|nor|none|nobody|nothing|lack\w*|unavailable|unable)\b|n['\u2019]t\b",
    re.IGNORECASE,
)
_FACTS = 4  # Of those that bear on the claim.
_SHARED_WORDS = 0.6
_SURE, _LIKELY = np.log(0.8), np.log(0.5)


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def named_fields(reading: Reading, evidence: Evidence, value: str) -> list[Fact]:
    """Return the fields with this value that a claim names, as "free Wi-Fi" names `"WiFi": null`."""
    words = re.findall(r"\w+", reading.claim.text.lower())
    spelt = {"".join(words[at : at + count]).rstrip("s") for at in range(len(words)) for count in (1, 2)}

    def is_named(fact: Fact) -> bool:
        name = fact.text.lower().removesuffix(f": {value}.").split()
        return "".join(name[-1 if len(name[-1]) > 3 else -2 :]).rstrip("s") in spelt

    facts = (evidence.facts[at] for at in reading.chosen)
    return [fact for fact in facts if fact.is_field and fact.text.endswith(f": {value}.") and is_named(fact)]


def _visibly_differs(claim: Claim, fact: Fact, elsewhere: set[str]) -> bool:
    """Say whether a fact has the claim's words, but for a negation, an opposite, or another number or name.

    A word that another fact on the subject has, which is to say one `elsewhere`, comes from there and replaces nothing.
    """
    theirs = find_terms(fact.text)
    own_keys, their_keys = ({term.key for term in terms} for terms in (claim.terms, theirs))
    added = [term for term in claim.terms if term.key not in their_keys]
    dropped = [term for term in theirs if term.key not in own_keys]
    entries = (lexicon().entries.get((term.key, part)) for term in dropped for part in "nvar")
    opposites = {entry.antonym for entry in entries if entry}
    numbers, names = any(term.is_number for term in dropped), any(term.is_name for term in dropped)
    swapped = [one for one in added if one.key in opposites or (one.is_number and numbers) or (one.is_name and names)]
    swapped, shared = [one for one in swapped if one.key not in elsewhere], len(claim.terms) - len(added)
    if not shared or shared < (0.5 if fact.is_field else _SHARED_WORDS) * (len(claim.terms) - len(swapped)):
        return False
    return bool(swapped) or is_negated(claim.text) != is_negated(fact.text)


def _copied_with_negations(text: str) -> re.Pattern[str]:
    """Match a text's words in order, with or without a "not" between any two."""
    words = [word for word in _plain_words(text).split() if word != "not"]
    return re.compile(rf"\b{' (?:not )?'.join(words)}\b")


def _plain_words(text: str) -> str:
    spelt_out = re.sub(r"\bcan(?:not|.t)\b", "can not", text.lower())
    return " ".join(re.findall(r"\w+", re.sub(r"n['\u2019]t\b|\bnever\b", " not", spelt_out)))


def _flipped_copy(claim: Claim, facts: list[Fact]) -> Fact | None:
    """Return the fact that a claim copies but for a "not", which the model can miss in a long sentence."""
    own = _plain_words(claim.text).removesuffix(" not")
    copied = _copied_with_negations(claim.text)
    copies = {fact: found[0] for fact in facts if (found := copied.search(_plain_words(fact.text)))}
    flipped = (fact for fact, copy in copies.items() if abs(len(copy.split()) - len(own.split())) == 1)
    return None if own in copies.values() or own.startswith("not ") else next(flipped, None)


def opposing_fact(reading: Reading, evidence: Evidence, entail: Entail) -> Fact | None:
    """Return the fact that plainly contradicts a claim, if there is one and no other fact bears the claim out."""
    claim, facts = reading.claim, [evidence.facts[at] for at in reading.chosen[:_FACTS]]
    if not claim.is_answer and (flipped := _flipped_copy(claim, facts)):
        return flipped
    own = {term.key for term in claim.terms}
    elsewhere = set[str]().union(*(evidence.keys[at] for at in reading.chosen if len(evidence.keys[at] & own) > 2))
    differing = [at for at, fact in enumerate(facts) if claim.is_answer or _visibly_differs(claim, fact, elsewhere)]
    # Among other facts the model can miss a changed word, so the closest fact is always read alone.
    if not differing or (differing[0] > 0 and reading.relations[2] < _LIKELY):
        return None
    alone = entail([(fact.text, claim.plain) for fact in facts])[:, :: -1 if claim.denies else 1]
    at = max(differing, key=lambda at: alone[at, 2])
    borne_out = alone[:, 0].max() >= _SURE or reading.relations[0] >= _SURE
    return facts[at] if alone[at, 2] >= _SURE and not borne_out else None
