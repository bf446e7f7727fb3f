"""The evidence as plain sentences, and the few of them that bear on a claim."""

import textwrap
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

import numpy as np

from conceptx_hub.llm.messages import Chat, texts_of
from conceptx_hub.tracing.checking.terms import Term, find_terms
from conceptx_hub.tracing.labels import is_numbered, without_number
from conceptx_hub.tracing.records import field_values, value_in_words
from conceptx_hub.tracing.sources import Excerpt

if TYPE_CHECKING:
    from conceptx_hub.llm.entailment import TokenVectors

EmbedTokens = Callable[[Sequence[str]], list["TokenVectors"]]

_PREMISE_CHARACTERS, _PREMISE_FACTS = 650, 8
_FACT_CHARACTERS = 500
_UNRELATED = 0.3  # The similarity of words that have nothing in common.
_OVERLAP_WEIGHT = 0.25  # A fact that adds no new word to the premise may still be the one that contradicts.
_LEAST_GAIN = 0.12  # As a share of the best fact's.


@dataclass(frozen=True)
class Fact:
    """A sentence of the evidence, or a field of a record in words."""

    source: Excerpt
    text: str
    is_field: bool


def read_facts(chat: Chat, sentences: Sequence[Excerpt]) -> Iterator[Fact]:
    for (message, part), group in groupby(sentences, lambda one: (one.message, one.part)):
        text = texts_of(chat[message])[part]
        values = list(field_values(text))
        ends, title = [end for _, end, _ in values], part is not None and chat[message]["content"][part].get("title")
        for one in group:
            fields = []
            for at in range(bisect_right(ends, one.start), len(values)):
                start, end, name = values[at]
                if start >= one.end:
                    break
                value = value_in_words(name, text[max(start, one.start) : min(end, one.end)])
                fields.append(f"{name[0].upper()}{name[1:]}: {value}" if name and start >= one.start else value)
            words = ", ".join(fields) or without_number(one.text)
            words, title = f"{title}: {words}" if title and not is_numbered(one.label) else words, None
            for piece in textwrap.wrap(" ".join(words.split()), _FACT_CHARACTERS):
                yield Fact(one, piece + "." * piece[-1].isalnum(), bool(fields))


def term_vectors(terms: Sequence[Term], tokens: "TokenVectors") -> np.ndarray:
    """Return a unit-length row for each term: the mean of its tokens, or zeros if it has none of its own."""
    edges = np.searchsorted(tokens.starts, [(term.start, term.end) for term in terms])
    rows = np.array([tokens.vectors[first:last].sum(axis=0) for first, last in edges], np.float32)
    rows = rows.reshape(len(terms), tokens.vectors.shape[1])
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)


class Evidence:
    def __init__(self, facts: Sequence[Fact], embed: EmbedTokens) -> None:
        read = [(fact, terms) for fact in facts if (terms := find_terms(fact.text))]
        self.facts = [fact for fact, _ in read]
        self.keys = [{term.key for term in terms} for _, terms in read]
        self.counts = Counter(key for keys in self.keys for key in keys)
        self.pairs = {frozenset((one.key, other.key)) for _, terms in read for one, other in pairwise(terms)}
        if read:
            tokens = embed([fact.text for fact in self.facts])
            self._vectors = np.concatenate([term_vectors(own, of) for (_, own), of in zip(read, tokens, strict=True)])
            self._firsts = np.cumsum([0, *(len(terms) for _, terms in read[:-1])])

    def nearness(self, terms: Sequence[Term], vectors: np.ndarray) -> np.ndarray:
        """Return how near [terms, facts] each fact comes to holding each term, up to 1."""
        similar = np.maximum.reduceat(vectors @ self._vectors.T, self._firsts, axis=1)
        held = np.array([[term.key in keys for keys in self.keys] for term in terms])
        return np.where(held, (1 + similar) / 2, similar)

    def bearing_on(self, terms: Sequence[Term], nearness: np.ndarray) -> list[int]:
        """Return the facts that together cover a claim best, in the order of their use."""
        rarity = np.log(1 + len(self.facts) / np.array([1 + self.counts[term.key] for term in terms]))
        cover = rarity[:, None] * np.maximum(nearness - _UNRELATED, 0)
        sizes = np.array([len(fact.text) for fact in self.facts])
        chosen, covered = list[int](), np.zeros((len(terms), 1))
        while len(chosen) < _PREMISE_FACTS:
            gains = np.maximum(cover - covered, 0).sum(axis=0) + _OVERLAP_WEIGHT * cover.sum(axis=0)
            gains[sizes > _PREMISE_CHARACTERS - sizes[chosen].sum()] = gains[chosen] = -1
            if chosen and gains.max() <= _LEAST_GAIN * cover.sum(axis=0).max():
                break
            chosen.append(int(gains.argmax()))
            covered = np.maximum(covered, cover[:, chosen[-1:]])
        return chosen

    def lacking(self, terms: Sequence[Term]) -> list[Term]:
        """Return the terms that no fact has. A number must stand in a field, or near another of the terms."""
        words = {term.key for term in terms if not term.is_number}

        def is_held(number: Term) -> bool:
            places = (at for at, keys in enumerate(self.keys) if number.key in keys)
            return any(self.facts[at].is_field or not words or self._keys_near(at) & words for at in places)

        return [term for term in terms if not (is_held(term) if term.is_number else self.counts[term.key])]

    def _keys_near(self, at: int) -> set[str]:
        """The sentence before counts too, since "He was 59." leans on it."""
        return self.keys[at] | self.keys[max(at - 1, 0)]

    def premise(self, chosen: Sequence[int]) -> str:
        return " ".join(dict.fromkeys(self.facts[at].text for at in sorted(chosen)))
