"""Score a text again without some of it: allowed terms, skipped parts, a message of self-harm or a reason's words."""

from collections.abc import Iterator, Sequence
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


def read_without(scorer: Scorer, cuts: Sequence[tuple[Reading, Cut]], *, keep_words: bool = True) -> Iterator[Reading]:
    """Score what is left of each text, all together. Offsets stay the whole's, and words that are cut out score 0."""
    rests = [cut_out(whole.text, spans) for whole, spans in cuts]
    for (whole, _), (_, places), rest in zip(cuts, rests, scorer.read([text for text, _ in rests]), strict=True):
        spans, scores = [(places[start], places[end - 1] + 1) for start, end in rest.spans], rest.word_scores
        if keep_words:
            rows = {start: row for row, (start, _) in enumerate(spans)}
            and_zeros = np.vstack([scores, np.zeros(scores.shape[1])])
            spans, scores = whole.spans, and_zeros[[rows.get(start, -1) for start, _ in whole.spans]]
        yield replace(rest, post=whole.post, spans=spans, word_scores=scores)
