"""The evidence as plain sentences, and those of them that bear on a claim."""

import textwrap
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from conceptx_hub.llm.messages import Chat, texts_of
from conceptx_hub.tracing.checking.layout import lay_out, plain
from conceptx_hub.tracing.checking.terms import Term, find_terms
from conceptx_hub.tracing.json_fields import field_values, value_in_words
from conceptx_hub.tracing.sources import Excerpt
from conceptx_hub.tracing.splitting import is_numbered, without_number

_FACT_CHARACTERS = 500
_RANKED = 16  # For each claim.
_UNRELATED = 0.3  # The similarity of words that have nothing in common.
_OVERLAP_WEIGHT = 0.25  # A fact that adds no new word to the premise may still be the one that contradicts.


class TokenVectors(NamedTuple):
    """A text's unit-length vectors [tokens, width], and the character at which each token starts."""

    vectors: np.ndarray
    starts: np.ndarray


EmbedTokens = Callable[[Sequence[str]], list[TokenVectors]]


@dataclass(frozen=True)
class Fact:
    """A sentence of the evidence, or a record's field or a table's row in words."""

    source: Excerpt
    text: str
    is_field: bool
    heading: str  # With its document's title.

    @property
    def headed(self) -> str:
        return f"{self.heading} {self.text}".lstrip()


def read_facts(chat: Chat, sentences: Sequence[Excerpt]) -> Iterator[Fact]:
    for (message, part), group in groupby(sentences, lambda one: (one.message, one.part)):
        text, own = texts_of(chat[message])[part], list(group)
        values = list(field_values(text))
        ends, title = [end for _, end, _ in values], part is not None and chat[message]["content"][part].get("title")
        for one, line in zip(own, lay_out(one.text for one in own), strict=True):
            fields = []
            for at in range(bisect_right(ends, one.start), len(values)):
                start, end, name = values[at]
                if start >= one.end:
                    break
                value = value_in_words(name, text[max(start, one.start) : min(end, one.end)])
                fields.append(f"{name[0].upper()}{name[1:]}: {value}" if name and start >= one.start else value)
            words = ", ".join(fields) or without_number(one.text)
            if line.cells is not None and not fields:
                words = "; ".join(cell.column + one.text[cell.start : cell.end].strip() for cell in line.cells)
            named = f"{str(title)[:100]}:" if title and not is_numbered(one.label) else ""
            heading = f"{named} {'' if fields else line.heading}".strip()
            for piece in textwrap.wrap(plain(words), _FACT_CHARACTERS):
                yield Fact(one, piece + "." * piece[-1].isalnum(), bool(fields), heading)


def _term_vectors(terms: Sequence[Term], tokens: TokenVectors) -> np.ndarray:
    """Return a unit-length row for each term: the mean of its tokens, or zeros if it has none of its own."""
    edges = np.searchsorted(tokens.starts, [(term.start, term.end) for term in terms])
    rows = np.array([tokens.vectors[first:last].sum(axis=0) for first, last in edges], np.float32)
    rows = rows.reshape(len(terms), tokens.vectors.shape[1])
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)


class Evidence:
    def __init__(self, facts: Sequence[Fact], embed: EmbedTokens) -> None:
        self.facts, self._embed = list(facts), embed
        self._terms = [find_terms(fact.headed) for fact in facts]
        self.keys = [{term.key for term in terms} for terms in self._terms]
        self.counts = Counter(key for keys in self.keys for key in keys)

    @cached_property
    def _vectors(self) -> tuple[np.ndarray, np.ndarray]:
        """Return a row for each term, and each fact's first row. A fact with no term has a row of zeros."""
        tokens = self._embed([fact.headed for fact in self.facts])
        rows = [_term_vectors(terms or [Term(0, 0, "")], own) for terms, own in zip(self._terms, tokens, strict=True)]
        return np.concatenate(rows), np.cumsum([0, *map(len, rows[:-1])])

    def cover(self, text: str, tokens: TokenVectors) -> np.ndarray:
        """Return how well [terms, facts] each fact covers each term of a text. A rare term counts for more."""
        terms, (vectors, firsts) = find_terms(text), self._vectors
        similar = np.maximum.reduceat(_term_vectors(terms, tokens) @ vectors.T, firsts, axis=1)
        held = np.array([[term.key in keys for keys in self.keys] for term in terms], bool).reshape(similar.shape)
        rarity = np.log(1 + len(self.facts) / np.array([1 + self.counts[term.key] for term in terms]))
        return rarity[:, None] * np.maximum(np.where(held, (1 + similar) / 2, similar) - _UNRELATED, 0)

    def lacking(self, terms: Sequence[Term]) -> list[Term]:
        """Return the names and numbers that no fact has. A number must stand in a field, or near another term."""
        words = {term.key for term in terms if not term.is_number}

        def is_held(term: Term) -> bool:
            places = (at for at, keys in enumerate(self.keys) if term.key in keys)
            near = (self.facts[at].is_field or words & (self.keys[at] | self.keys[max(at - 1, 0)]) for at in places)
            return any(found or term.is_name or not words for found in near)

        return [term for term in terms if (term.is_name or term.is_number) and not is_held(term)]

    def premise(self, rankings: Sequence[Sequence[int]], characters: int) -> str:
        """Join the best facts of each ranking, in the evidence's order, until there is no room for more."""
        turns = [(rank, at) for ranking in rankings for rank, at in enumerate(ranking)]
        # "It costs $9." leans on the sentence before it.
        turns += [(2 * rank + 2, at - 1) for rank, at in turns if at]
        chosen, headings, spare = [], set[str](), characters  # Headings have as much room again.
        for at in dict.fromkeys([*(at for _, at in sorted(turns)), *range(len(self.facts))]):
            fact = self.facts[at]
            cost = 0 if fact.heading in headings else len(fact.heading)
            if len(fact.text) < characters and cost < spare:
                chosen.append(at)
                headings.add(fact.heading)
                characters, spare = characters - len(fact.text) - 1, spare - cost
        return _joined([self.facts[at] for at in sorted(chosen)])


def _joined(facts: Sequence[Fact]) -> str:
    """Return facts as one text, with each heading once."""
    said = [fact.headed for fact in facts[:1]]
    for before, fact in pairwise(facts):
        is_said = fact.heading == before.heading or fact.heading.endswith(f"{said[-1].rstrip('.:')}:")
        said.append(fact.text if is_said else fact.headed)
    return " ".join(said)


def ranked(cover: np.ndarray) -> list[int]:
    """Return the facts that cover a claim's terms, each the best one to add to those before it."""
    chosen, covered = list[int](), np.zeros((len(cover), 1))
    for _ in range(min(_RANKED, cover.shape[1])):
        gains = np.maximum(cover - covered, 0).sum(axis=0) + _OVERLAP_WEIGHT * cover.sum(axis=0)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, cover[:, chosen[-1:]])
    return chosen
