"""Score a text again without some of it: allowed terms, skipped parts, a message of self-harm or a reason's words."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from conceptx_hub.toxicity.results import Span, Term
from conceptx_hub.toxicity.scoring.scorer import Reading, Scorer

Cut = Sequence[Span | Term]


def cut_out(text: str, spans: Cut) -> tuple[str, list[int]]:
    """Return a text without some spans, and the place of each character that is left. It is never blank."""
    kept = np.ones(len(text), dtype=bool)
    for span in spans:
        leaves_two_spaces = text[span.end : span.end + 1] == " " and not text[span.start - 1 : span.start].strip()
        kept[span.start : span.end + leaves_two_spaces] = False
    places = np.flatnonzero(kept).tolist()
    rest = "".join(text[place] for place in places)
    return (rest, places) if rest.strip() else (".", [0])


def read_rests(scorer: Scorer, cuts: Iterable[tuple[str, Cut]]) -> list[Reading]:
    """Score what is left of each text without its spans, all together. Its words get their offsets in the whole."""
    rests = [(text, *cut_out(text, spans)) for text, spans in cuts]
    return [
        replace(rest, text=text, spans=[(places[start], places[end - 1] + 1) for start, end in rest.spans])
        for (text, _, places), rest in zip(rests, scorer.read([rest for _, rest, _ in rests]), strict=True)
    ]


def _with_words_of(whole: Reading, rest: Reading) -> Reading:
    rows = {start: row for row, (start, _) in enumerate(rest.spans)}
    word_scores = np.zeros_like(whole.word_scores)
    for at, (start, _) in enumerate(whole.spans):
        if start in rows:
            word_scores[at] = rest.word_scores[rows[start]]
    return replace(rest, spans=whole.spans, word_scores=word_scores)


def read_without(scorer: Scorer, cuts: Sequence[tuple[Reading, Cut]]) -> list[Reading]:
    """Score texts again as `read_rests` does, but keep all their words. Those cut out score 0."""
    rests = read_rests(scorer, ((whole.text, spans) for whole, spans in cuts))
    return [_with_words_of(whole, rest) for (whole, _), rest in zip(cuts, rests, strict=True)]
