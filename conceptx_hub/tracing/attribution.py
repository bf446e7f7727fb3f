"""The method: screen every source at once, then measure the likeliest few by really taking them out.

Among those few, a source gives something *alone*, with the others gone, and is *needed* for something, with the
others present. Its value is the mean of the two. Leaving one out would miss a fact that is stated twice, and each
alone would miss two facts that work only together (Wang et al., TracLLM, 2025).
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np

from conceptx_hub.llm.messages import ROLES
from conceptx_hub.tracing.checking.terms import Term, find_terms, keys_of
from conceptx_hub.tracing.findings import Clause, finding_of
from conceptx_hub.tracing.measures import Generation, Likelihood, PieceValues, Relevance
from conceptx_hub.tracing.plan import TracePlan
from conceptx_hub.tracing.results import Source, Trace
from conceptx_hub.tracing.sources import Excerpt, without
from conceptx_hub.tracing.splitting import Range, sentences_of

Measure = Likelihood | Generation
# Sources must remove this share of the surprise in what a statement adds to the question.
EXPLAINED_SHARE = 0.3
# A source adds something when it is worth this share of the best one, and half of that is its own.
TOP_SHARE = 0.25
# A repeat may fall this far short of what it repeats; further, if it has the same words of the statement.
SHORTFALL, SHORTFALL_IN_THE_SAME_WORDS = 0.15, 0.4
# What is stated twice is needed for less than this share of what it gives alone.
COVERED_SHARE = 0.5
# Scripts without spaces are compared character by character.
_TERM = re.compile(r"[\u2e80-\ud7ff]|[^\W_\u2e80-\ud7ff]+")


def _words(text: str) -> set[str]:
    return set(_TERM.findall(text.casefold()))


class SharedWords:
    """Scores sources by the words that they share with a text, where a rarer word counts for more."""

    def __init__(self, sources: Sequence[str]) -> None:
        self._terms = [_words(source) for source in sources]
        counts = Counter(term for own in self._terms for term in own)
        self._weights = {term: math.log((len(sources) + 1) / count) for term, count in counts.items()}

    def __call__(self, text: str) -> np.ndarray:
        wanted = _words(text)
        return np.array([math.fsum(self._weights[term] for term in own & wanted) for own in self._terms])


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
        return [self._candidates[at] for at in _best_of_each(scorings, count)]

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
        top, twice = _top_sources(alone, needed, shared, floor) if found else (set(), set())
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


def _best_of_each(scorings: Sequence[np.ndarray], count: int) -> list[int]:
    """Let several scorings take turns to name their best source, until there are `count`. Return them in order."""
    rankings = [[int(at) for at in np.argsort(-scores, kind="stable") if scores[at] > 0] for scores in scorings]
    named = (at for picks in zip_longest(*rankings) for at in picks if at is not None)
    return sorted(list(dict.fromkeys([*named, *range(len(scorings[0]))]))[:count])


def _top_sources(
    alone: np.ndarray, needed: np.ndarray, words: Sequence[set[str]], floor: float
) -> tuple[set[int], set[int]]:
    """Return the top sources, and those of them that repeat each other.

    `alone` and `needed` are [sources, pieces], and `words` holds the statement's words that each source has. A
    sentence that is merely on the subject lifts some pieces too, but none that a better source does not.
    """
    values, lifts = (alone + needed).sum(axis=1) / 2, np.maximum(alone, 0)

    def repeats(source: int, first: int) -> bool:
        allowed = SHORTFALL_IN_THE_SAME_WORDS if words[first] and words[first] <= words[source] else SHORTFALL
        shortfall = np.maximum(lifts[first] - lifts[source], 0).sum()
        return shortfall <= allowed * lifts[first].sum() and needed[first].sum() < COVERED_SHARE * alone[first].sum()

    top: set[int] = set()
    repeated: set[int] = set()
    covered = np.zeros(alone.shape[1])
    for source in np.argsort(-values, kind="stable").tolist():
        if values[source] < max(TOP_SHARE * values.max(), 2 * floor if top else floor):
            break
        originals = {first for first in top if repeats(source, first)}
        own = max(needed[source].sum(), np.maximum(lifts[source] - covered, 0).sum())
        if originals:
            repeated |= {source, *originals}
        if originals or not top or own >= max(floor, values[source] / 2):
            top.add(source)
            covered = np.maximum(covered, lifts[source])
    return top, repeated
