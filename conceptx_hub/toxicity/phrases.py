"""Pick the words that a reason quotes for each kind of abuse."""

from collections.abc import Sequence

from conceptx_hub.toxicity.english import FILLER_WORDS
from conceptx_hub.toxicity.results import WordScore
from conceptx_hub.toxicity.scoring.undisguise import undisguise

# Shares of the strongest word's score: to be quoted at all, and to be quoted without a stronger neighbour.
_WEAKEST = 0.1
_WEAKEST_ALONE = 0.5
_MOST_WORDS = 5
_MOST_PHRASES = 3
_FILLERS_INSIDE = 2  # As in "shut the hell up" or "waste of a post".


def _is_filler(word: str) -> bool:
    return (word if word.isascii() else undisguise(word)).lower() in FILLER_WORDS


def _strengths(words: Sequence[WordScore], concept: str | None) -> dict[int, float]:
    """Return the strongest words that are not fillers, by number, each with its score as a share of the first's."""
    scores = [word.concepts[concept] for word in words] if concept else [word.score for word in words]
    strongest: dict[int, float] = {}
    first = 0.0
    for at in sorted(range(len(words)), key=scores.__getitem__, reverse=True):
        if scores[at] <= _WEAKEST * first or len(strongest) == _MOST_WORDS:
            break
        if not _is_filler(words[at].text):
            first = first or scores[at]
            strongest[at] = scores[at] / first
    return strongest


def _neighbours(text: str, words: Sequence[WordScore], left: int, right: int) -> bool:
    """Whether only spaces, and a few fillers, lie between two words."""
    return (
        right - left - 1 <= _FILLERS_INSIDE
        and all(text[words[at].end : words[at + 1].start] in ("", " ", "\xa0", "\u3000") for at in range(left, right))
        and all(_is_filler(word.text) for word in words[left + 1 : right])
    )


def _joined(text: str, words: Sequence[WordScore], strengths: dict[int, float]) -> list[str]:
    runs: list[list[int]] = []
    for at in sorted(strengths):
        if runs and _neighbours(text, words, runs[-1][-1], at):
            runs[-1].append(at)
        else:
            runs.append([at])
    phrases: dict[str, list[int]] = {}
    for negated, run in sorted((-max(map(strengths.__getitem__, run)), run) for run in runs):
        if -negated >= _WEAKEST_ALONE:
            phrases.setdefault(text[words[run[0]].start : words[run[-1]].end].casefold(), run)
    return [text[words[run[0]].start : words[run[-1]].end] for run in sorted([*phrases.values()][:_MOST_PHRASES])]


def phrases_of(text: str, words: Sequence[WordScore], concepts: Sequence[str | None]) -> list[list[str]]:
    """Return each concept's phrases, as typed and in the text's order. None stands for the verdict.

    A word that pushes toward several concepts goes to those among whose words it stands highest.
    """
    strengths = [_strengths(words, concept) for concept in concepts]
    own = [
        {at: strength for at, strength in one.items() if all(strength >= other.get(at, 0) for other in strengths)}
        for one in strengths
    ]
    return [_joined(text, words, one) for one in own]
