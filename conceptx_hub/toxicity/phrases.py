"""Turn some of a text's words, by number, into the phrases that a reason quotes."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import regex

from conceptx_hub.sentences import sentence_starts
from conceptx_hub.toxicity.results import Span
from conceptx_hub.toxicity.text.html import without_html
from conceptx_hub.toxicity.text.words import is_filler

LONGEST_QUOTATION = 80  # Characters.
_SPACES = ("", " ", "\xa0", "\u3000")
_FILLERS_INSIDE = 2  # As in "shut the hell up" or "waste of a post".
_PARTICLES = ("off", "up")  # As in "piss off".
_CLAUSE_END = regex.compile(r"[\p{Terminal_Punctuation}\n…()—]|--| - ")


def _is_small(word: str) -> bool:
    """Say whether a word can stand inside a phrase, as "de" and "the" can. "and" parts two phrases."""
    return (len(word.encode()) <= 2 or is_filler(word)) and word.lower() not in ("and", "or")


@dataclass(frozen=True)
class Words:
    text: str
    spans: Sequence[tuple[int, int]]

    def __getitem__(self, at: int) -> str:
        return self.text[slice(*self.spans[at])]

    def _after(self, at: int) -> str:
        """Return what readers see between a word and the next."""
        return without_html(f"x{self.text[self.spans[at][1] : self.spans[at + 1][0]]}x")[1:-1]

    def _fits(self, first: int, last: int) -> bool:
        return self.spans[last][1] - self.spans[first][0] <= LONGEST_QUOTATION

    def _joined(self, left: int, right: int) -> bool:
        """Whether only spaces, and a few small words of any language, lie between two words."""
        return (
            right - left - 1 <= _FILLERS_INSIDE
            and all(self._after(at) in _SPACES for at in range(left, right))
            and all(_is_small(self[at]) for at in range(left + 1, right))
        )

    def with_particle(self, at: int) -> range:
        follows = at + 1 < len(self.spans) and self[at + 1].lower() in _PARTICLES and self._joined(at, at + 1)
        return range(at, at + 1 + follows)

    def wherever(self, at: int) -> list[range]:
        """Return each place where a word stands, in any letter case."""
        word = self[at].casefold()
        return [self.with_particle(twin) for twin in range(len(self.spans)) if self[twin].casefold() == word]

    @cached_property
    def _sentence_starts(self) -> Sequence[int]:
        return sentence_starts(self.text)

    def _around(self, at: int, *, clause: bool) -> tuple[int, int]:
        """Return the first and last word of a word's sentence or clause, as far as a quotation could reach."""

        def goes_on(left: int) -> bool:
            if not 0 <= left < len(self.spans) - 1 or (clause and _CLAUSE_END.search(self._after(left))):
                return False
            one, other = (bisect_right(self._sentence_starts, self.spans[word][0]) for word in (left, left + 1))
            return one == other

        first = last = at
        while goes_on(first - 1) and self._fits(first - 1, at):
            first -= 1
        while goes_on(last) and self._fits(at, last + 1):
            last += 1
        return first, last

    def _best_stretch(self, first: int, top: int, last: int, scores: Sequence[float]) -> range:
        """Return as much as a quotation holds, where the scores are highest. Whoever is addressed is left out."""
        while first < top and (self[first] == "RT" or self[first].startswith("@")):
            first += 1

        def longest_from(start: int) -> range:
            return range(start, 1 + next((at for at in range(last, top, -1) if self._fits(start, at)), top))

        def merit(stretch: range) -> tuple[float, int]:
            """Besides its strong words, a stretch is better for showing both sides of the strongest."""
            return round(sum(scores[at] for at in stretch), 6), min(top - stretch[0], stretch[-1] - top)

        return max(map(longest_from, range(first, top + 1)), key=merit)

    def clause(self, at: int, scores: Sequence[float]) -> range:
        first, last = self._around(at, clause=True)
        return self._best_stretch(first, at, last, scores)

    def claim(self, at: int, scores: Sequence[float]) -> range:
        """Return a word's sentence. A name that stands alone is asked about, and the next sentence answers."""
        first, last = self._around(at, clause=False)
        if first == last:
            beside = self._around(at + 1 if at + 1 < len(self.spans) else max(0, at - 1), clause=False)
            first, last = min(first, beside[0]), max(last, beside[1])
        return self._best_stretch(first, at, last, scores)

    def phrases(self, stretches: Iterable[range]) -> list[Span]:
        """Join the stretches that overlap, or stand side by side, and return them in the text's order."""
        runs: list[tuple[int, int]] = []
        for first, last in sorted((one[0], one[-1]) for one in stretches):
            begun, reached = runs[-1] if runs else (-1, -1)
            if last <= reached:
                continue
            if runs and (first <= reached or self._joined(reached, first)) and self._fits(begun, last):
                runs[-1] = begun, last
            else:
                runs.append((max(first, reached + 1), last))
        return [Span(self.spans[first][0], self.spans[last][1]) for first, last in runs]
