"""Checking the statements of a reply, clause by clause. It needs no LLM, so every method of tracing gets the same."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from conceptx_hub.tracing.checking.claims import Claim, claims_by_sentence
from conceptx_hub.tracing.checking.conflicts import opposing_fact
from conceptx_hub.tracing.checking.evidence import EmbedTokens, Evidence, read_facts
from conceptx_hub.tracing.checking.reading import Entail, Reading, read_claims
from conceptx_hub.tracing.checking.signals import signals_of, support_of
from conceptx_hub.tracing.checking.stock_phrases import cited_numbers
from conceptx_hub.tracing.checking.terms import keys_of
from conceptx_hub.tracing.labels import is_numbered
from conceptx_hub.tracing.plan import TracePlan
from conceptx_hub.tracing.sources import Excerpt
from conceptx_hub.tracing.splitting import Range
from conceptx_hub.tracing.support import CUT_OFF, Clause


class Models(NamedTuple):
    embed: EmbedTokens
    entail: Entail


@cache
def load_models() -> Models:
    from conceptx_hub.llm.entailment import Entailment, TokenEmbedder

    return Models(TokenEmbedder(), Entailment())


def evidence_of(plan: TracePlan) -> Evidence:
    return Evidence(list(read_facts(plan.chat, list(filter(plan.is_evidence, plan.sentences)))), load_models().embed)


def check_claims(plan: TracePlan, response: str) -> list[list[Clause]]:
    """Return the clauses of each of the plan's statements. Part of a clause is checked as that whole clause."""
    statements = plan.statements(response)
    sentences = claims_by_sentence(response, plan.question[-1].text if plan.question else "")
    traced = (statements[0][0], statements[-1][1]) if statements else (0, 0)
    sentences = {sentence: claims for sentence, claims in sentences.items() if _meets(sentence, traced)}
    clauses = _judge(plan, response, sentences) if sentences else []
    return [[one for one in clauses if _meets((one.start, one.end), statement)] for statement in statements]


def _judge(plan: TracePlan, response: str, sentences: dict[Range, list[Claim]]) -> list[Clause]:
    evidence = evidence_of(plan)
    readings = iter(read_claims(list(sentences.values()), evidence, *load_models()) if evidence.facts else [])
    hearsay = {one: keys_of(one.text) for one in plan.sentences if not plan.is_evidence(one)}
    clauses = []
    for sentence, claims in sentences.items():
        own = []
        for claim in claims:
            clause = Clause(claim.start, claim.end, response[claim.start : claim.end], 0.0, "unsupported")
            if reading := next(readings, None):
                clause = _weighed(clause, reading, evidence)
            own.append(clause if clause.finding == "supported" else _doubted(clause, claim, evidence, hearsay))
        wrong = _wrong_citations(cited_numbers(response[slice(*sentence)]), claims, own, evidence)
        clauses += [*own[:-1], replace(own[-1], wrong_citations=wrong)]
    return clauses


def _weighed(clause: Clause, reading: Reading, evidence: Evidence) -> Clause:
    support = support_of(signals_of(reading, evidence))
    if opposing := opposing_fact(reading, evidence, load_models().entail):
        return replace(clause, support=support * CUT_OFF / 2, finding="contradicted", sources=[opposing.source])
    if support >= CUT_OFF:
        return replace(clause, support=support, finding="supported", sources=_supporting(reading, evidence))
    return replace(clause, support=support, nearest=[evidence.facts[reading.chosen[0]].source])


def _meets(one: Range, other: Range) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _supporting(reading: Reading, evidence: Evidence) -> list[Excerpt]:
    """Return the best fact, and each other one that brings two more of the claim's words, or a number or field."""
    left, found = {term.key for term in reading.claim.terms}, list[Excerpt]()
    numbers = {term.key for term in reading.claim.terms if term.is_number}
    for at in reading.chosen:
        new, fact = left & evidence.keys[at], evidence.facts[at]
        if not found or len(new) > 1 or new & numbers or (new and fact.is_field):
            left, found = left - new, [*found, fact.source]
    return list(dict.fromkeys(found))


def _doubted(clause: Clause, claim: Claim, evidence: Evidence, hearsay: dict[Excerpt, set[str]]) -> Clause:
    """Add the names and numbers that the evidence lacks, and the turn that first had most of the lacking words."""
    lacking = evidence.lacking(claim.terms)
    keys, details = {term.key for term in lacking}, [term for term in lacking if term.is_number or term.is_name]
    best = max(hearsay, key=lambda one: len(hearsay[one] & keys), default=None)
    shared = hearsay[best] & keys if best else set()
    says_it = 2 * len(shared) >= len(keys) > 0 and all(term.key in shared for term in details)
    missing = list(dict.fromkeys(claim.text[term.start : term.end] for term in details))
    return replace(clause, missing=missing, repeats=[best] if best and says_it else [])


def _wrong_citations(
    cited: list[str], claims: Sequence[Claim], clauses: Sequence[Clause], evidence: Evidence
) -> list[str]:
    """Return the cited passages that have far fewer of a supported sentence's words than its source has."""
    labels = {source.label for clause in clauses for source in clause.sources if clause.finding == "supported"}
    if not cited or not any(map(is_numbered, labels)):
        return []
    wanted = {term.key for claim in claims for term in claim.terms}

    def held_by(label: str | None) -> int:
        own = (keys for fact, keys in zip(evidence.facts, evidence.keys, strict=True) if fact.source.label == label)
        return len(wanted & set().union(*own))

    most = max(map(held_by, labels))
    return [label for number in cited if (label := f"passage {number}") not in labels and 2 * held_by(label) <= most]
