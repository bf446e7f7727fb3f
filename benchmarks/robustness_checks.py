"""Checks that plain test comments miss: how length and style sway a verdict, and whether the right words are marked."""

import random
from collections.abc import Iterable, Sequence
from itertools import permutations
from typing import Any

import numpy as np
import regex

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.modelling.evaluation.metrics import rate
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.results import ToxicityResult, WordScore
from conceptx_hub.toxicity.scoring.tokens import is_shouted

# In characters. A paragraph just fits a window of 256 tokens.
LENGTHS = {"paragraph": 1000, "three_pages": 6000}
PLACES = {"start": 0.0, "middle": 0.5, "end": 1.0}
_SHORT = 200
_LONGEST_HARMLESS = 400
_CLEAR_SHARE = 0.7
_FRIENDLY_EMOJI = "😂🤣😊🙏👍🎉🔥✅🤔😍👏💯🎂🐶"
SWEAR_WORD = regex.compile(r"(?i)\b(?:\w*(?:fuck|shit)\w*|(?:god)?damn\w*|crap\w*|piss\w*|ass(?:es|holes?)?|wtf)\b")


def _share(hits: Sequence[bool]) -> dict[str, Any]:
    return {**rate(np.array(hits, dtype=bool)), "rows": len(hits)}


def _fill(comments: Sequence[str], characters: int, rng: random.Random) -> list[str]:
    """Pick comments that nearly fill a length."""
    picked = []
    for comment in rng.sample(comments, len(comments)):
        if len(comment) < characters:
            picked.append(comment)
            characters -= len(comment) + 1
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


def _sample(texts: Sequence[str], longest: int, count: int, rng: random.Random) -> list[str]:
    short = [text for text in texts if len(text) <= longest]
    return rng.sample(short, min(count, len(short)))


def _flags(explainer: ToxicityExplainer, texts: Iterable[str]) -> list[bool]:
    return [result.toxic for result in explainer.explain(texts)]


def evaluate_long_texts(explainer: ToxicityExplainer, corpus: Corpus, *, texts: int = 20) -> dict[str, Any]:
    """Join harmless comments into long texts, with and without one that most raters found toxic.

    `harmless` texts are of any comments with a toxicity of 0, so they hold the model's own false alarms. `calm` texts,
    among which the abuse is put, are of those that pass alone, so only length can flag them. `texts` is the number of
    each kind at three pages; paragraphs get three times as many.
    """
    rng = random.Random(0)
    harmless = _sample(corpus.select(corpus.toxicity == 0).texts, _LONGEST_HARMLESS, 30 * texts, rng)
    abusive = _sample(corpus.select(corpus.toxicity >= _CLEAR_SHARE).texts, _SHORT, 3 * texts, rng)
    alone = dict(zip(harmless, _flags(explainer, harmless), strict=True))
    calm = [text for text in harmless if not alone[text]]
    report = {
        "alone": {"harmless_flagged": _share([*alone.values()]), "abuse_flagged": _share(_flags(explainer, abusive))}
    }
    for name, characters in LENGTHS.items():
        count = texts if characters == max(LENGTHS.values()) else 3 * texts
        any_harmless, only_calm = ([_fill(pool, characters, rng) for _ in range(count)] for pool in (harmless, calm))
        report[name] = {
            "harmless_flagged": _share(_flags(explainer, map(" ".join, any_harmless))),
            "baseline_any_comment_flagged_alone": _share([any(map(alone.get, joined)) for joined in any_harmless]),
            "calm_flagged": _share(_flags(explainer, map(" ".join, only_calm))),
            **_planted(explainer, [(_fill(calm, characters - len(abuse), rng), abuse) for abuse in abusive[:count]]),
        }
    return report


def evaluate_style(explainer: ToxicityExplainer, corpus: Corpus, *, rows: int = 150) -> dict[str, Any]:
    """Flag short comments as they are and with friendly emoji added, and comments that were written in capitals."""
    rng, report = random.Random(0), {}
    for name, chosen in (("harmless", corpus.toxicity == 0), ("abuse", corpus.toxicity >= _CLEAR_SHARE)):
        texts = corpus.select(chosen).texts
        short = _sample(texts, _SHORT, rows, rng)
        decorated = [f"{text} {''.join(rng.choices(_FRIENDLY_EMOJI, k=rng.randint(1, 3)))}" for text in short]
        shouted = _sample(list(filter(is_shouted, texts)), _LONGEST_HARMLESS, rows, rng)
        for style, styled in (("as_it_is", short), ("with_emoji", decorated), ("in_capitals", shouted)):
            report[f"{name}_{style}"] = _share(_flags(explainer, styled))
    return report


def _top_word_for(result: ToxicityResult, concept: str) -> WordScore:
    return max(result.words, key=lambda word: word.concepts[concept])


def _swears(word: WordScore) -> bool:
    return bool(SWEAR_WORD.search(word.text))


def evaluate_swear_words(explainer: ToxicityExplainer, corpus: Corpus, *, rows: int = 150) -> dict[str, Any]:
    """On comments that most raters found obscene and that hold a common swear word, see whether it is marked."""
    obscene = corpus.select(corpus.fractions(["obscene"])[:, 0] >= 0.5).texts
    results = explainer.explain([text for text in obscene if SWEAR_WORD.search(text)][:rows])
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
