"""Pick the words that a reason quotes for each kind of abuse."""

from bisect import bisect_right
from collections.abc import Sequence

from conceptx_hub.sentences import sentence_starts
from conceptx_hub.toxicity.manifest import SWEARING
from conceptx_hub.toxicity.reasons import LONGEST_QUOTATION
from conceptx_hub.toxicity.results import Span, WordScore
from conceptx_hub.toxicity.text.fillers import is_filler

# Shares of the strongest word's score: to be quoted at all, and to be quoted without a stronger neighbour.
_WEAKEST = 0.1
_WEAKEST_ALONE = 0.5
_MOST_WORDS = 5
_MOST_PHRASES = 3
_FILLERS_INSIDE = 2  # As in "shut the hell up" or "waste of a post".
_CLAIMED = "identity_attack"  # Its strongest word is often a group's name, which alone is no attack.


def _strengths(words: Sequence[WordScore], concept: str | None) -> dict[int, float]:
    """Return the strongest words that are not fillers, by number, each with its score as a share of the first's."""
    scores = [word.concepts[concept] for word in words] if concept else [word.score for word in words]
    strongest: dict[int, float] = {}
    first = 0.0
    for at in sorted(range(len(words)), key=scores.__getitem__, reverse=True):
        if scores[at] <= _WEAKEST * first or len(strongest) == _MOST_WORDS:
            break
        if not is_filler(words[at].text):
            first = first or scores[at]
            strongest[at] = scores[at] / first
    return strongest


def _neighbours(text: str, words: Sequence[WordScore], left: int, right: int) -> bool:
    """Whether only spaces, and a few fillers, lie between two words."""
    return (
        right - left - 1 <= _FILLERS_INSIDE
        and all(text[words[at].end : words[at + 1].start] in ("", " ", "\xa0", "\u3000") for at in range(left, right))
        and all(is_filler(word.text) for word in words[left + 1 : right])
    )


def _joined(text: str, words: Sequence[WordScore], strengths: dict[int, float]) -> list[Span]:
    runs: list[list[int]] = []
    for at in sorted(strengths):
        if runs and _neighbours(text, words, runs[-1][-1], at):
            runs[-1].append(at)
        else:
            runs.append([at])
    places: dict[str, list[Span]] = {}
    for negated, run in sorted((-max(map(strengths.__getitem__, run)), run) for run in runs):
        if -negated >= _WEAKEST_ALONE:
            start, end = words[run[0]].start, words[run[-1]].end
            places.setdefault(text[start:end].casefold(), []).append(Span(start, end))
    return sorted(span for spans in [*places.values()][:_MOST_PHRASES] for span in spans)


def _sentence(starts: Sequence[int], words: Sequence[WordScore], at: int) -> tuple[int, int]:
    """Return the first and last word of a word's sentence, as far as a quotation could reach."""

    def goes_on(left: int) -> bool:
        if not 0 <= left < len(words) - 1:
            return False
        return bisect_right(starts, words[left].start) == bisect_right(starts, words[left + 1].start)

    first = last = at
    while goes_on(first - 1) and words[at].end - words[first - 1].start <= LONGEST_QUOTATION:
        first -= 1
    while goes_on(last) and words[last + 1].end - words[at].start <= LONGEST_QUOTATION:
        last += 1
    return first, last


def _claim(text: str, words: Sequence[WordScore], strengths: dict[int, float]) -> list[Span]:
    """Return the sentence of the strongest word or, if that is long, its stretch that holds most of the strong ones."""
    if not strengths:
        return []
    top = max(strengths, key=strengths.__getitem__)
    starts = sentence_starts(text)
    first, last = _sentence(starts, words, top)
    if first == last:  # A name that stands alone is asked about, and the next sentence answers.
        beside = _sentence(starts, words, top + 1 if top + 1 < len(words) else max(0, top - 1))
        first, last = min(first, beside[0]), max(last, beside[1])
    while first < top and words[first].text.startswith("@"):
        first += 1

    def longest_from(start: int) -> range:
        fitting = (at for at in range(last, top, -1) if words[at].end - words[start].start <= LONGEST_QUOTATION)
        return range(start, 1 + next(fitting, top))

    def merit(stretch: range) -> tuple[float, int]:
        """Besides its strong words, a stretch is better for showing both sides of the strongest."""
        return round(sum(strengths.get(at, 0) for at in stretch), 6), min(top - stretch[0], stretch[-1] - top)

    best = max(map(longest_from, range(first, top + 1)), key=merit)
    return [Span(words[best[0]].start, words[best[-1]].end)]


def phrases_of(text: str, words: Sequence[WordScore], concepts: Sequence[str | None]) -> dict[str | None, list[Span]]:
    """Return where each concept's phrases are, in the text's order. None stands for the verdict.

    A word that pushes toward several concepts goes to those among whose words it stands highest.
    """
    strengths = {concept: _strengths(words, concept) for concept in concepts}
    rivals = [one for concept, one in strengths.items() if concept != _CLAIMED]

    def own(one: dict[int, float]) -> dict[int, float]:
        return {at: strength for at, strength in one.items() if all(strength >= other.get(at, 0) for other in rivals)}

    attack = strengths.get(_CLAIMED, {})
    claim, name = _claim(text, words, attack), words[max(attack, key=attack.__getitem__)].start if attack else -1
    phrases = {concept: _joined(text, words, own(one)) for concept, one in strengths.items()}
    for concept, spans in phrases.items():
        # The strongest word of an insult or a threat against a group is often its name too.
        if concept == _CLAIMED or (concept != SWEARING and any(start <= name < end for start, end in spans)):
            phrases[concept] = claim
    return phrases
