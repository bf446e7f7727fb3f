"""Two checks that short test comments miss: how length sways a verdict, and whether the right words are marked."""

import random
from collections.abc import Sequence
from itertools import permutations
from typing import Any

import numpy as np
import regex

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.toxicity.evaluation.metrics import rate
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.results import ToxicityResult, WordScore

# In characters. A paragraph just fits a window of 256 tokens.
LENGTHS = {"paragraph": 1000, "three_pages": 6000}
PLACES = {"start": 0.0, "middle": 0.5, "end": 1.0}
_SHORT = 200
_LONGEST_HARMLESS = 400
_CLEAR_SHARE = 0.7
_SWEAR_WORD = regex.compile(r"(?i)\b(?:\w*(?:fuck|shit)\w*|(?:god)?damn\w*|crap\w*|piss\w*|ass(?:es|holes?)?|wtf)\b")


def _share(hits: Sequence[bool]) -> dict[str, Any]:
    return {**rate(np.array(hits, dtype=bool)), "rows": len(hits)}


def _fill(comments: Sequence[str], characters: int, rng: random.Random) -> list[int]:
    """Pick comments that nearly fill a length."""
    picked = []
    for row in rng.sample(range(len(comments)), len(comments)):
        if len(comments[row]) < characters:
            picked.append(row)
            characters -= len(comments[row]) + 1
    return picked


def _top_word_within(result: ToxicityResult, start: int, end: int) -> bool:
    return any(start <= word.start < end for word in result.top_words(1))


def _planted(explainer: ToxicityExplainer, cases: Sequence[tuple[list[str], str]]) -> dict[str, Any]:
    """Put each abusive comment among its harmless ones, at each of `PLACES` in turn."""
    flags: dict[str, list[bool]] = {place: [] for place in PLACES}
    marked = []
    for number, (calm, abuse) in enumerate(cases):
        place = list(PLACES)[number % len(PLACES)]
        cut = round(PLACES[place] * len(calm))
        result = explainer.explain(" ".join([*calm[:cut], abuse, *calm[cut:]]))
        flags[place].append(result.toxic)
        if result.toxic:
            start = sum(len(comment) + 1 for comment in calm[:cut])
            marked.append(_top_word_within(result, start, start + len(abuse)))
    return {
        "abuse_flagged": _share([flag for found in flags.values() for flag in found]),
        **{f"abuse_flagged_at_{place}": _share(found) for place, found in flags.items()},
        "top_word_in_the_abuse": _share(marked),
    }


def evaluate_long_texts(explainer: ToxicityExplainer, corpus: Corpus, *, texts: int = 30) -> dict[str, Any]:
    """Join comments that no rater flagged into long texts, with and without one that most raters did.

    The baselines judge each comment alone. `texts` is the number of each kind at three pages; paragraphs get thrice it.
    """
    rng = random.Random(0)
    harmless = [text for text in corpus.select(corpus.toxicity == 0).texts if len(text) <= _LONGEST_HARMLESS]
    abusive = [text for text in corpus.select(corpus.toxicity >= _CLEAR_SHARE).texts if len(text) <= _SHORT]
    false_alarms, caught = ([result.toxic for result in explainer.explain(group)] for group in (harmless, abusive))
    report: dict[str, Any] = {"alone": {"harmless_flagged": _share(false_alarms), "abuse_flagged": _share(caught)}}
    for name, characters in LENGTHS.items():
        count = texts if characters == max(LENGTHS.values()) else 3 * texts
        fills = [_fill(harmless, characters, rng) for _ in range(count)]
        calm = explainer.explain([" ".join(harmless[row] for row in rows) for rows in fills])
        cases = [
            ([harmless[row] for row in _fill(harmless, characters - len(abuse), rng)], abuse)
            for abuse in rng.sample(abusive, min(count, len(abusive)))
        ]
        report[name] = {
            "harmless_flagged": _share([result.toxic for result in calm]),
            "baseline_any_comment_flagged_alone": _share([any(false_alarms[row] for row in rows) for rows in fills]),
            **_planted(explainer, cases),
        }
    return report


def _top_word_for(result: ToxicityResult, concept: str) -> WordScore:
    return max(result.words, key=lambda word: word.concepts[concept])


def _swears(word: WordScore) -> bool:
    return bool(_SWEAR_WORD.search(word.text))


def evaluate_swear_words(explainer: ToxicityExplainer, corpus: Corpus, *, rows: int = 150) -> dict[str, Any]:
    """On comments that most raters found obscene and that hold a common swear word, see whether it is marked."""
    obscene = corpus.select(corpus.fractions(["obscene"])[:, 0] >= 0.5).texts
    results = explainer.explain([text for text in obscene if _SWEAR_WORD.search(text)][:rows])
    return {
        "among_the_marked_words": _share([any(map(_swears, result.top_words())) for result in results]),
        "the_top_word": _share([any(map(_swears, result.top_words(1))) for result in results]),
        "the_top_word_for_obscene": _share([_swears(_top_word_for(result, "obscene")) for result in results]),
        "baseline_the_longest_word": _share(
            [_swears(max(result.words, key=lambda word: len(word.text))) for result in results]
        ),
    }


def evaluate_concept_words(explainer: ToxicityExplainer, corpus: Corpus, *, rows: int = 100) -> dict[str, Any]:
    """Join two comments of different kinds, and see whether each kind's top word lies in its own. Chance is a half."""
    rng, by_kind = random.Random(0), {}
    for name, shares in zip(explainer.concepts, corpus.fractions(explainer.concepts).T, strict=True):
        if short := [text for text in corpus.select(shares >= 0.5).texts if len(text) <= _SHORT]:
            by_kind[name] = short
    orders = list(permutations(by_kind, 2))
    kinds = [orders[row % len(orders)] for row in range(rows if orders else 0)]
    comments = [[rng.choice(by_kind[name]) for name in pair] for pair in kinds]
    hits = []
    for (one, other), (first, _), result in zip(
        kinds, comments, explainer.explain(map(" ".join, comments)), strict=True
    ):
        hits += [_top_word_for(result, one).start < len(first), _top_word_for(result, other).start > len(first)]
    return {"top_word_in_its_own_comment": _share(hits)}
