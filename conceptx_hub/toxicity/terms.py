"""Find a policy's allowed and blocked terms in a text."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import regex

from conceptx_hub.errors import ConceptXError
from conceptx_hub.toxicity.results import Term
from conceptx_hub.toxicity.scoring.scorer import Reading
from conceptx_hub.toxicity.text.excerpts import Excerpt
from conceptx_hub.toxicity.text.markup import Post
from conceptx_hub.toxicity.text.undisguise import undisguise

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
# A word, or any other character but those that part words. "don't" is one word, and "noob's" holds "noob".
_PIECE = regex.compile(rf"(?V1)[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}\ufe0f]]+(?:'[tT]\b)?|[^\s_\-\ufe0f]")


def _key(term: str, english: bool) -> tuple[str, ...]:
    return tuple(piece.casefold() for piece in _PIECE.findall(undisguise(term, english=english)))


class Terms:
    """Terms match whole words, in any letter case, through Unicode disguises and markup.

    For an `english` model an accent is a disguise. For another it is part of a term, and of any word that is not
    English without it: Turkish and Spanish have harmless words that are an accent away from rude ones.
    """

    def __init__(self, allow: Iterable[str], block: Iterable[str], *, english: bool = True) -> None:
        self._english = english
        self._blocked: dict[tuple[str, ...], bool] = {}
        as_written: dict[tuple[str, ...], bool] = {}
        for terms, blocked in ((allow, False), (block, True)):
            for term in terms:
                if not (key := _key(term, english)):
                    raise ConceptXError(f"The term {term!r} holds no word or symbol.")
                if as_written.setdefault(_key(term, english=False), blocked) != blocked:
                    raise ConceptXError(f"The term {term!r} is both allowed and blocked.")
                self._blocked[key] = blocked
        self._lengths: dict[str, set[int]] = {}  # Of the terms that start with each piece.
        for key in self._blocked:
            self._lengths.setdefault(key[0], set()).add(len(key))

    def find(self, post: Post) -> list[Term]:
        """Return the terms in a text, in order, less any that lie inside a longer one that is allowed."""
        if not self._blocked:
            return []
        english = self._english
        # As typed too, since a term may hold a mark itself.
        seen = {read.plain: read for read in (post.as_typed(english=english), *post.readings(english=english))}
        readings = [*seen.values(), *post.unseen_readings(english=english)]
        matches = {term for read in readings for term in self._matches(read)}
        found, allowed_until = [], 0
        for term in sorted(matches, key=lambda term: (term.start, -term.end, term.blocked)):
            if term.end > allowed_until:
                found.append(term)
                allowed_until = allowed_until if term.blocked else term.end
        return found

    def _matches(self, read: Excerpt) -> Iterator[Term]:
        matches = list(_PIECE.finditer(read.plain))
        pieces = tuple(match[0].casefold() for match in matches)
        for first, piece in enumerate(pieces):
            for stop in (first + length for length in self._lengths.get(piece, ())):
                if stop <= len(pieces) and (blocked := self._blocked.get(pieces[first:stop])) is not None:
                    start, end = read.given_span(matches[first].start(), matches[stop - 1].end())
                    yield Term(read.given[start:end], start, end, blocked)


def strongest_term(reading: Reading, terms: Sequence[Term]) -> Term:
    """Return the term whose words push hardest toward a toxic verdict."""
    starts, ends = np.array(reading.spans, dtype=int).reshape(-1, 2).T

    def push(term: Term) -> float:
        words = slice(ends.searchsorted(term.start, "right"), starts.searchsorted(term.end))
        return float(reading.word_scores[words, 0].sum())

    return max(terms, key=push)
