"""Checking the statements of a reply, clause by clause. It needs no LLM, so every method of tracing gets the same."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress, groupby

import numpy as np

from conceptx_hub.tracing.checking.claims import Claim, cited_numbers
from conceptx_hub.tracing.checking.evidence import EmbedTokens
from conceptx_hub.tracing.checking.languages import foreign_sentences, is_foreign
from conceptx_hub.tracing.checking.near_copies import changed_fact
from conceptx_hub.tracing.checking.reading import CONTRADICTED, SUPPORTED, UNSUPPORTED, Reader, Reading, windows
from conceptx_hub.tracing.checking.regressions import are_claims, signals_of, support_of
from conceptx_hub.tracing.checking.terms import is_negated, keys_of
from conceptx_hub.tracing.findings import CUT_OFF, Clause
from conceptx_hub.tracing.plan import TracePlan
from conceptx_hub.tracing.results import CHECK, Trace
from conceptx_hub.tracing.sources import Excerpt
from conceptx_hub.tracing.splitting import Range, is_numbered

_OPPONENTS = 3  # How many facts are tried alone, to find the one that a claim contradicts.
_MOST_IF_CONTRADICTED = 0.24


@cache
def load_models() -> tuple[EmbedTokens, Callable[[Reading], np.ndarray]]:
    """Return the embedder and the judge."""
    from conceptx_hub.tracing.checking.encoders import Judge, TokenEmbedder

    return TokenEmbedder(), Judge()


def check_claims(plan: TracePlan, response: str) -> list[list[Clause]]:
    """Return the clauses of each of the plan's statements. Part of a clause is checked as that whole clause."""
    statements = plan.statements(response)
    clauses = _Check(plan, response).clauses((statements[0][0], statements[-1][1]))
    return [[one for one in clauses if _meets(one, statement)] for statement in statements]


def check_reply(plan: TracePlan, response: str) -> list[Trace]:
    """Return a trace for each statement of the plan, with findings and no measured source."""
    return [
        Trace(response, start, end, CHECK, model=None, evaluations=0, sources=[], clauses=clauses, plan=plan)
        for (start, end), clauses in zip(plan.statements(response), check_claims(plan, response), strict=True)
    ]


def _meets(piece: Claim | Clause, stretch: Range) -> bool:
    return piece.start < stretch[1] and stretch[0] < piece.end


class _Check:
    def __init__(self, plan: TracePlan, response: str) -> None:
        embed, self._judge = load_models()
        self._response, self._reader = response, Reader(plan, response, embed)
        self._claims, self._evidence = self._reader.claims, self._reader.evidence
        self._chat = " ".join(one.text for one in plan.sentences).casefold()

    def clauses(self, wanted: Range) -> list[Clause]:
        foreign = foreign_sentences(self._reader.conversation, self._claims)
        due = {at for at, claim in enumerate(self._claims) if _meets(claim, wanted)}
        found = {at: self._unchecked(at) for at in due if self._claims[at].sentence in foreign}
        due -= set(found)
        for window in filter(due.intersection, windows(self._claims)):
            rankings, tokens = self._reader.rank(window)
            judged = self._judge(self._reader.with_evidence(window, rankings))
            claimed = are_claims(self._claims[window.start : window.stop], tokens, judged)
            for at, ranking, chances in compress(zip(window, rankings, judged, strict=True), claimed):
                if at in due:
                    found[at] = self._clause(at, ranking, chances)
        clauses = []
        for sentence, group in groupby(sorted(found), lambda at: self._claims[at].sentence):
            *others, last = together = [found[at] for at in group]
            clauses += [*others, replace(last, wrong_citations=self._wrong_citations(sentence, together))]
        return clauses

    def _unchecked(self, at: int) -> Clause:
        claim = self._claims[at]
        return Clause(claim.start, claim.end, self._response[claim.start : claim.end], None, "not_checked")

    def _clause(self, at: int, ranking: list[int], chances: np.ndarray) -> Clause:
        clause, facts = self._unchecked(at), [self._evidence.facts[one] for one in ranking[:_OPPONENTS]]
        signals = signals_of(self._claims[at], chances, self._evidence)
        support = support_of(signals) if facts else 0.0
        opposed = replace(clause, support=min(support, _MOST_IF_CONTRADICTED), finding="contradicted")
        if changed := changed_fact(self._claims[at].text, facts, self._chat):
            return replace(opposed, sources=[changed.source])
        if support >= CUT_OFF:
            return replace(clause, support=support, finding="supported", sources=self._supporting(at, ranking))
        if facts and is_foreign(facts[0].text):
            return clause
        details = [self._claims[at].text[one.start : one.end] for one in self._evidence.lacking(self._claims[at].terms)]
        clause = replace(clause, support=support, finding="unsupported", missing=list(dict.fromkeys(details)))

        # Read alone, the closest facts show which of them opposes a claim, and the closest turn whether it says so.
        opposed = replace(opposed, missing=clause.missing)
        subjects = keys_of(f"{self._reader.conversation} {self._claims[at].column or ''} {clause.text}")
        if chances[CONTRADICTED] > chances[UNSUPPORTED]:
            for one, fact in zip(ranking, facts, strict=False):
                if subjects & self._evidence.keys[one] and self._alone(at, fact.headed)[CONTRADICTED] > CUT_OFF:
                    return replace(opposed, sources=[fact.source])
        if turn := self._reader.closest_turns[at]:
            heard = self._alone(at, turn.text, asked=False)
            # To the judge, "your bike is red" can contradict "my bike is red".
            is_echo = keys_of(clause.text) == keys_of(turn.text) and is_negated(clause.text) == is_negated(turn.text)
            if heard[CONTRADICTED] > CUT_OFF and not is_echo:
                return replace(opposed, sources=[turn])
            clause = replace(clause, repeats=[turn] if is_echo or heard[SUPPORTED] > CUT_OFF else [])
        return replace(clause, nearest=[fact.source for fact in facts[:1]])

    def _alone(self, at: int, premise: str, *, asked: bool = True) -> np.ndarray:
        return self._judge(self._reader.read(range(at, at + 1), premise, asked=asked))[0]

    def _supporting(self, at: int, ranking: list[int]) -> list[Excerpt]:
        """Return the best fact, and each other one that brings two more of the claim's words, or a number or field."""
        terms = self._claims[at].terms
        left, numbers = {term.key for term in terms}, {term.key for term in terms if term.is_number}
        found = list[Excerpt]()
        for one in ranking[:8]:
            new, fact = left & self._evidence.keys[one], self._evidence.facts[one]
            if not found or len(new) > 1 or new & numbers or (new and (fact.is_field or len(terms) == 1)):
                left, found = left - new, [*found, fact.source]
        return list(dict.fromkeys(found))

    def _wrong_citations(self, sentence: Range, clauses: Sequence[Clause]) -> list[str]:
        """Return the cited passages that have far fewer of a supported sentence's words than its source has."""
        cited, evidence = cited_numbers(self._response[slice(*sentence)]), self._evidence
        labels = {source.label for clause in clauses for source in clause.sources if clause.finding == "supported"}
        if not cited or not any(map(is_numbered, labels)):
            return []
        wanted = keys_of(" ".join(clause.text for clause in clauses)) - set(cited)

        def held_by(label: str | None) -> int:
            own = (keys for fact, keys in zip(evidence.facts, evidence.keys, strict=True) if fact.source.label == label)
            return len(wanted & set().union(*own))

        most = max(map(held_by, labels))
        return [
            label for number in cited if (label := f"passage {number}") not in labels and 2 * held_by(label) <= most
        ]
