"""Find the words without which a flagged text passes, by scoring it again.

A word's score says where to look, but it favours whoever is addressed ("du"), and a first insult hides the next. So
each round scores the strongest words alone, marks those that are abuse in themselves, and reads what is left.
"""

from collections.abc import Mapping, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np

from conceptx_hub.toxicity.judge import Judgement
from conceptx_hub.toxicity.manifest import SWEARING, Manifest
from conceptx_hub.toxicity.phrases import Words
from conceptx_hub.toxicity.rescoring import Cut, read_without
from conceptx_hub.toxicity.results import ConceptScore, Span
from conceptx_hub.toxicity.rules import concept_scores, flagged, named_concepts
from conceptx_hub.toxicity.scoring.scorer import Reading, Scorer
from conceptx_hub.toxicity.text.words import is_filler

Kind = str | None  # None stands for the verdict, where no concept fits.

_ROUNDS = 5
_MOST_CHARACTERS = 6000  # Of one text, scored again in all its rounds together.
_LONGEST_WORD = 1000  # Characters of one that are scored alone. An endless word would be a second whole text.
_CLAIMED = "identity_attack"  # Its strongest word is often a group's name, which alone is no attack.
_INSULT = "insult"  # A word of any kind can be one.
_THREAT = "threat"  # Which takes more than "kill".
# Chosen on the training rows of toxic spans.
_SUSPECTS = 6
_WEAKEST = 0.05  # Of the strongest word's score.
_PLAIN = 0.5  # A word that is this toxic alone is marked at once.
_RUDE = 0.3  # A word that is less so is part of a phrase.
_SHORT_CLAUSE, _SHORT_THREAT = 3, 5  # Words. So few are quoted whole.
_REACH = 3  # Words, from such a one to a mark in its clause.


class Blame(NamedTuple):
    concepts: dict[str, ConceptScore]
    named: dict[str, bool]  # The concepts that a reason names, the main one first, each with whether it is present.
    quoted: dict[Kind, list[Span]]


def _suspects(words: Words, scores: np.ndarray) -> dict[int, float]:
    """Return the strongest words that are not fillers, by number, each with its score as a share of the first's."""
    order = list(takewhile(lambda at: scores[at] > 0, np.argsort(-scores, kind="stable").tolist()))
    strongest = list(islice((at for at in order if not is_filler(words[at])), _SUSPECTS)) or order[:1]
    return {at: share for at in strongest if (share := scores[at] / scores[strongest[0]]) >= _WEAKEST}


class _Search:
    """One text's marks so far, and the reading of what they leave."""

    def __init__(self, judgement: Judgement, manifest: Manifest, method: str) -> None:
        self.judgement, self.words = judgement, Words(judgement.abuse.text, judgement.abuse.spans)
        self.concepts = concept_scores(judgement.abuse, manifest, method)
        self.named = named_concepts(float(judgement.abuse.probabilities[0]), self.concepts, manifest)
        kinds: list[Kind] = [*self.named]
        if judgement.abusive:
            kinds = kinds or [None]
        elif judgement.unread or judgement.blocked or judgement.clearing_term or judgement.self_harm:
            kinds = []  # Its reason has something else to say.
        self._outputs = {kind: 1 + manifest.concepts.index(kind) if kind else 0 for kind in kinds}
        self._marks: dict[Kind, list[range]] = {kind: [] for kind in kinds}
        self.left, scores = judgement.abuse, judgement.abuse.word_scores
        self._suspects = {kind: _suspects(self.words, scores[:, output]) for kind, output in self._outputs.items()}

    def _leading(self, probabilities: np.ndarray) -> Kind:
        return max(self._outputs, key=lambda kind: probabilities[self._outputs[kind]])

    def go_on_with(self, left: Reading) -> None:
        """What is left may be of no named kind, or be what a forum taught, so the verdict's scores count now."""
        self.left = left
        self._suspects = {self._leading(left.probabilities): _suspects(self.words, left.word_scores[:, 0])}

    def suspect_words(self) -> set[str]:
        return {self.words[at] for shares in self._suspects.values() for at in shares}

    def mark(self, alone: Mapping[str, np.ndarray]) -> None:
        """Mark each kind's likeliest word, and all plain abuse. `alone` has the suspect words' own probabilities."""
        earlier = [at for marks in self._marks.values() for stretch in marks for at in stretch]
        own = {at: alone[self.words[at]] for shares in self._suspects.values() for at in shares}
        plain = {at: self._leading(one) for at, one in own.items() if one[0] >= _PLAIN}
        # Not of a kind that the text lacks: a group's name can be toxic alone, and harmless here.
        plain = {at: kind for at, kind in plain.items() if own[at][self._outputs[kind]] >= _RUDE}
        for at, kind in plain.items():
            self._marks[kind] += self._stretches(kind, at, earlier, rude=True)
        for kind, shares in self._suspects.items():
            if shares and kind not in plain.values() and not (earlier and plain):
                output = 0 if kind == _INSULT else self._outputs[kind]
                top = max(shares, key=lambda at: shares[at] ** 0.5 * own[at][output])
                # Outside English, a word for "you" can be that rude.
                rude = own[top][0] >= (_RUDE if self.judgement.language == "en" else _PLAIN)
                if rude or not plain or kind in (_CLAIMED, _THREAT):
                    self._marks[kind] += self._stretches(kind, top, earlier, rude=rude)

    def guess(self) -> None:
        """Mark each kind's strongest word, with no more scoring."""
        for kind, shares in self._suspects.items():
            self._marks[kind] += self._stretches(kind, next(iter(shares)), [], rude=True) if shares else []

    def _stretches(self, kind: Kind, top: int, earlier: Sequence[int], *, rude: bool) -> list[range]:
        scores = self.left.word_scores[:, self._outputs[kind]].tolist()
        attack = self._suspects.get(_CLAIMED, {})
        # The strongest word of an insult or a threat against a group is often its name too.
        if kind == _CLAIMED or (kind != SWEARING and top in list(attack)[:1]):
            return [self.words.claim(next(iter(attack), top), scores)]
        if rude and kind != _THREAT:
            return self.words.wherever(top)
        clause = self.words.clause(top, scores)
        near = [at for at in earlier if at in clause and abs(at - top) <= _REACH]
        short = len(clause) <= (_SHORT_THREAT if kind == _THREAT else _SHORT_CLAUSE)
        # Only English fillers are known, and one alone says nothing.
        if (short and not near) or self.judgement.language not in ("en", None):
            return [clause]
        return [range(min([top, *near]), 1 + max([top, *near]))] if near else [self.words.with_particle(top)]

    def quoted(self) -> dict[Kind, list[Span]]:
        """A kind that has no words of its own shares those of the first kind that has."""
        shared = next(filter(None, self._marks.values()), [])
        return {kind: self.words.phrases(marks or shared) for kind, marks in self._marks.items()}

    def cut(self) -> Cut:
        return [*self.judgement.left_out, *(span for spans in self.quoted().values() for span in spans)]


def find_blame(scorer: Scorer, judgements: Sequence[Judgement], method: str = "independent") -> list[Blame]:
    """Return each text's kinds of abuse, and their phrases. Only a text that the model flags is scored again."""
    searches = [_Search(judgement, scorer.manifest, method) for judgement in judgements]
    for search in searches:
        if not search.judgement.abusive:
            search.guess()
    going = [search for search in searches if search.judgement.abusive]
    alone: dict[str, np.ndarray] = {}
    rounds = 0
    while going:
        words = sorted({word for search in going for word in search.suspect_words()} - alone.keys())
        readings = scorer.read([word[:_LONGEST_WORD] for word in words])
        alone |= {word: reading.probabilities for word, reading in zip(words, readings, strict=True)}
        for search in going:
            search.mark(alone)
        rounds += 1
        going = [one for one in going if rounds < _ROUNDS and rounds * len(one.words.text) <= _MOST_CHARACTERS]
        for search, left in zip(going, read_without(scorer, [(one.left, one.cut()) for one in going]), strict=True):
            search.go_on_with(left)
        going = [one for one in going if one.suspect_words() and flagged(one.left.probabilities, scorer.manifest)]
    return [Blame(search.concepts, search.named, search.quoted()) for search in searches]
