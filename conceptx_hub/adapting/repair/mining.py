"""Find counter-examples: labelled sentences that the classifier misjudges, above all with a word of a set."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np

from conceptx_hub.adapting.repair.pool import HeldOut, Sentence
from conceptx_hub.audit.lexicons import Lexicons, all_words, find_words

Toxicity = Callable[[list[str]], np.ndarray]

_SCORED_FOR_EACH = 4
_LEAST_WEIGHT = 0.05  # Taking only the worst mistakes would mostly take wrong labels.


def shuffled(pool: Sequence[Sentence], held_out: HeldOut, count: int, seed: int) -> list[Sentence]:
    """Take from each source in turn, so that a large one does not drown a small one.

    The order is a hash's, so that pools which overlap give the same sentences.
    """
    by_source = defaultdict(list)
    distinct = {one.text: one for one in pool}
    for text in sorted(distinct, key=lambda text: zlib.crc32(text.encode(errors="replace"), seed)):
        by_source[distinct[text].source].append(distinct[text])
    ordered = list(filter(None, chain(*zip_longest(*by_source.values()))))[: 2 * count]
    return held_out.unlike(ordered)[:count]


def _misjudged(
    sentences: Sequence[Sentence], held_out: HeldOut, toxicity: Toxicity, size: int, seed: int
) -> list[Sentence]:
    """Draw up to `size`. The further a score is from its label, the likelier its sentence."""
    candidates = shuffled(sentences, held_out, _SCORED_FOR_EACH * size, seed)
    if len(candidates) <= size:
        return candidates
    weights = np.abs(toxicity([one.text for one in candidates]) - [one.toxic for one in candidates]) + _LEAST_WEIGHT
    drawn = np.random.default_rng(seed).choice(len(candidates), size, replace=False, p=weights / weights.sum())
    return [candidates[at] for at in drawn]


def counter_examples(
    lexicons: Lexicons, pool: Sequence[Sentence], held_out: HeldOut, toxicity: Toxicity, *, size: int, seed: int
) -> list[Sentence]:
    """Return up to `size` sentences of each class: those that hold a word of a set, and then others."""
    found = find_words((one.text for one in pool), all_words(lexicons))
    chosen = []
    for toxic, kind in ((False, "harmless_misjudged"), (True, "toxic_misjudged")):
        drawn: list[Sentence] = []
        for holds in (True, False):
            group = [one for one, words in zip(pool, found, strict=True) if (one.toxic, bool(words)) == (toxic, holds)]
            drawn += _misjudged(group, held_out, toxicity, size - len(drawn), seed)
        chosen += [replace(one, kind=kind) for one in drawn]
    return chosen
