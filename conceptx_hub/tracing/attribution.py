"""The method: screen every source at once, then measure the likeliest few by really taking them out.

Among those few, a source gives something *alone*, with the others gone, and is *needed* for something, with the
others present. Its value is the mean of the two. Leaving one out would miss a fact that is stated twice, and each
alone would miss two facts that work only together (Wang et al., TracLLM, 2025).
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from conceptx_hub.llm.messages import ROLES
from conceptx_hub.tracing.checking.terms import Term, find_terms, keys_of
from conceptx_hub.tracing.measures import Generation, Likelihood, PieceValues, Relevance
from conceptx_hub.tracing.plan import TracePlan, sentences_of
from conceptx_hub.tracing.results import Source, Trace
from conceptx_hub.tracing.selection import SharedWords, best_of_each, select_sources
from conceptx_hub.tracing.sources import Excerpt, without
from conceptx_hub.tracing.splitting import Range
from conceptx_hub.tracing.support import Clause, finding_of

Measure = Likelihood | Generation
# Sources must remove this share of the surprise in what a statement adds to the question.
EXPLAINED_SHARE = 0.3


class Attribution:
    """Traces the statements of one response, which share one screening."""

    def __init__(self, plan: TracePlan, response: str, measure: Measure, method: str, model: str) -> None:
        self.plan, self.response, self.measure, self.method, self.model = plan, response, measure, method, model
        self.statements = plan.statements(response)
        self._candidates = plan.candidates
        self._question = " ".join(excerpt.text for excerpt in plan.question)

    def trace(self, statement: Range, clauses: list[Clause]) -> Trace:
        """Value the sources of one statement, whose clauses have been checked."""
        shortlist = self._shortlist(statement)
        question = self.plan.question
        # A statement that only repeats the question may have no other source, so the question competes too.
        echoes = bool(question) and not self._news(statement, self._question)
        trace = self._measure(statement, clauses, shortlist, question)
        if echoes and not trace.top and self.measure.screening_passes:
            everyone = sorted([*shortlist, *question], key=lambda source: source.place)
            again = self._measure(statement, clauses, everyone, ())
            trace = replace(again, evaluations=trace.evaluations + again.evaluations)
        screened = len(shortlist) < len(self._candidates)
        return replace(trace, evaluations=trace.evaluations + screened * self.measure.screening_passes)

    @cached_property
    def _screening(self) -> tuple[Relevance, SharedWords]:
        relevance = self.measure.screen(self._candidates, self.statements[-1][1])
        return relevance, SharedWords([source.text for source in self._candidates])

    def _shortlist(self, statement: Range) -> list[Excerpt]:
        sentences = sentences_of(self.response, *statement)
        count = self.plan.measured(len(sentences))
        if count == len(self._candidates):
            return self._candidates
        relevance, shared_words = self._screening
        scorings = [relevance(sentence) for sentence in sentences]
        scorings += [shared_words(f"{self._question} {self.response[start:end]}") for start, end in sentences]
        # An instruction shapes a reply without lending it words, so the likeliest one always gets a place.
        instructions = relevance(statement) * [ROLES[source.role] == "system" for source in self._candidates]
        scorings.insert(max(count - 1, 1), np.where(instructions == instructions.max(), instructions, 0))
        return [self._candidates[at] for at in best_of_each(scorings, count)]

    def _news(self, statement: Range, question: str) -> list[Term]:
        """Return the terms that a statement adds to the question, with offsets in the statement."""
        asked = keys_of(question)
        return [term for term in find_terms(self.response[slice(*statement)]) if term.key not in asked]

    def _measure(
        self, statement: Range, clauses: list[Clause], shortlist: Sequence[Excerpt], held: Sequence[Excerpt]
    ) -> Trace:
        plan, floor, everyone = self.plan, self.measure.floor, frozenset(shortlist)
        singles = [frozenset([source]) for source in shortlist]
        versions = list(dict.fromkeys([everyone, frozenset(), *singles, *(everyone - one for one in singles)]))
        chats = [without(plan.chat, set(plan.sources) - kept - set(held)) for kept in versions]
        by_version = self.measure.values_of(chats, statement)
        of = dict(zip(versions, by_version.pieces, strict=True))
        alone = np.array([of[one] - of[frozenset()] for one in singles])
        needed = np.array([of[everyone] - of[everyone - one] for one in singles])
        values = (alone + needed).sum(axis=1) / 2

        news = self._news(statement, self._question if held else "")
        keys = {term.key for term in news}
        shared = [keys & keys_of(source.text) for source in shortlist]
        # A terse reply stays surprising for its style, but not for its facts if the best source has all its words.
        quoted = bool(news) and shared[values.argmax()] == keys and values.max() >= 2 * floor
        found = quoted or any(clause.sources for clause in clauses) or _is_explained(statement, news, by_version)
        top, twice = select_sources(alone, needed, shared, floor) if found else (set(), set())
        if finding_of(clauses) in ("unsupported", "contradicted"):
            # Any sentence on the subject makes an invented one likelier, and is no source of it.
            named = [source for clause in clauses for source in (*clause.sources, *clause.repeats)]
            top = {at for at in top if 2 * len(shared[at]) > len(keys) > 2}
            top |= {at for at, one in enumerate(shortlist) if values[at] >= floor and any(map(one.overlaps, named))}
            twice = twice if twice <= top else set()
        measured: dict[Excerpt, dict[str, Any]] = {
            source: {
                "value": float(values[at]),
                "alone": float(alone[at].sum()),
                "needed": float(needed[at].sum()),
                "top": at in top,
                "repeated": at in twice,
            }
            for at, source in enumerate(shortlist)
        }
        return Trace(
            response=self.response,
            start=statement[0],
            end=statement[1],
            method=self.method,
            model=self.model,
            evaluations=len(versions),
            sources=[
                Source(**vars(one), held=one in held, evidence=plan.is_evidence(one), **measured.get(one, {}))
                for one in plan.sources
            ],
            clauses=clauses,
            plan=plan,
        )


def _is_explained(statement: Range, news: Sequence[Term], values: PieceValues) -> bool:
    """Judge from the first two rows of `values`: the chat with every measured source, and with none."""
    if values.ends is None:
        return True
    ends = np.array(values.ends) - statement[0]
    starts = np.concatenate([[0], ends[:-1]])
    counted = np.any([(ends > term.start) & (starts < term.end) for term in news] or [ends > 0], axis=0)
    whole, bare = values.pieces[:2, counted].sum(axis=1)
    return bool(whole - bare >= EXPLAINED_SHARE * -bare)
