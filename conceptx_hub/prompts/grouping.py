"""Joining neighbouring words when a prompt has more concepts than the budget can tell apart."""

import math
import re
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from conceptx_hub.prompts.concepts import Span, name_key
from conceptx_hub.prompts.lexicon import lexicon

_PROTECTED = 1000.0
_CLAUSE_END = 2.0
_SENTENCE_END = 6.0


def _specificity(span: Span, wanted: Collection[str]) -> float:
    """Guess how much a word deserves a value of its own: rare words do, and nouns twice as much."""
    if span.is_negation or name_key(span.text) in wanted or span.lemma in wanted:
        return _PROTECTED
    if not span.is_content and span.part != "r" and not span.text[0].isdigit():
        return 1.0  # A function word, or a sentence.
    entry = lexicon().entries.get((span.lemma, span.part))
    return 1 + (6 if span.part == "n" else 3) / (1 + math.log1p(entry.uses if entry else 0))


def _distance(gap: str) -> float:
    return len(gap.split()) / 2 + _CLAUSE_END * ("," in gap) + _SENTENCE_END * bool(re.search(r"[.!?:;\n]", gap))


def group_concepts(prompt: str, spans: Sequence[Span], count: int, wanted: Collection[str]) -> list[Span]:
    """Return at most `count` concepts that hold every span. The plainest and nearest words are joined first.

    Negations and the `wanted` words stay alone for as long as any other pair is left.
    """
    groups = [[span] for span in spans]
    weights = np.array([_specificity(span, wanted) for span in spans])
    gaps = np.array([_distance(prompt[one.end : other.start]) for one, other in pairwise(spans)])
    while len(groups) > count:
        at = int(np.argmin(weights[:-1] + weights[1:] + gaps))
        groups[at] += groups.pop(at + 1)
        weights[at] += weights[at + 1]
        weights, gaps = np.delete(weights, at + 1), np.delete(gaps, at)
    return [_joined(prompt, group) if len(group) > 1 else group[0] for group in groups]


def _joined(prompt: str, members: list[Span]) -> Span:
    start, end = members[0].start, members[-1].end
    return Span(prompt[start:end], start, end, members=tuple(members))
