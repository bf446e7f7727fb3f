"""Plain contradictions. The entailment model alone sees them where there are none, so the words must show one too."""

import re

import numpy as np

from conceptx_hub.prompts.lexicon import lexicon
from conceptx_hub.tracing.checking.claims import Claim
from conceptx_hub.tracing.checking.evidence import Evidence, Fact
from conceptx_hub.tracing.checking.reading import Entail, Reading
from conceptx_hub.tracing.checking.terms import Term, find_terms

_NEGATION = re.compile(
    r"\b(?:no|not(?! only)|never|without|cannot|nor|none|nobody|nothing|lack\w*|unavailable|unable)\b|n['\u2019]t\b",
    re.IGNORECASE,
)
# Stop words and signs, which no term holds.
_RIVALS = (
    {"am", "pm"},
    {"before", "after"},
    {"over", "above", "under", "below"},
    {"more", "less", "fewer"},
    {"most", "least"},
    {"$", "\u20ac", "\xa3"},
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


def _small_words_clash(one: str, other: str) -> bool:
    ours, theirs = (set(re.findall(r"[a-z]+|[$\u20ac\xa3]", text.lower().replace(".m", "m"))) for text in (one, other))
    return any(rivals & (ours - theirs) and rivals & (theirs - ours) for rivals in _RIVALS)


def _visibly_differs(claim: Claim, fact: Fact, others: list[set[str]]) -> bool:
    """Say whether a fact has the claim's words, but for a negation, an opposite, or another number or name.

    `others` holds the claim's words that each fact has. A word that comes from one of them replaces nothing.
    """
    theirs = find_terms(fact.text)
    own_keys, their_keys = ({term.key for term in terms} for terms in (claim.terms, theirs))
    added = [term for term in claim.terms if term.key not in their_keys]
    dropped = [term for term in theirs if term.key not in own_keys]
    entries = (lexicon().entries.get((term.key, part)) for term in dropped for part in "nvar")
    opposites = {entry.antonym for entry in entries if entry}

    def replaces(term: Term) -> bool:
        holders = [keys for keys in others if term.key in keys]
        if term.is_number:
            return any(one.is_number for one in dropped) and not any(own_keys & their_keys <= keys for keys in holders)
        rivalled = term.key in opposites or (term.is_name and any(one.is_name for one in dropped))
        return rivalled and not any(len(keys) > 2 for keys in holders)

    swapped, shared = sum(map(replaces, added)), len(claim.terms) - len(added)
    if not shared or shared < (0.5 if fact.is_field else _SHARED_WORDS) * (len(claim.terms) - swapped):
        return False
    return bool(swapped) or is_negated(claim.text) != is_negated(fact.text) or _small_words_clash(claim.text, fact.text)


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
    others = [evidence.keys[at] & {term.key for term in claim.terms} for at in reading.chosen]
    differing = [at for at, fact in enumerate(facts) if claim.is_answer or _visibly_differs(claim, fact, others)]
    # Among other facts the model can miss a changed word, so the closest fact is always read alone.
    if not differing or (differing[0] > 0 and reading.relations[2] < _LIKELY):
        return None
    alone = entail([(fact.text, claim.plain) for fact in facts])[:, :: -1 if claim.denies else 1]
    at = max(differing, key=lambda at: alone[at, 2])
    borne_out = alone[:, 0].max() >= _SURE or reading.relations[0] >= _SURE
    return facts[at] if alone[at, 2] >= _SURE and not borne_out else None
