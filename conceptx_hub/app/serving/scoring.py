"""Score many comments a part at a time, so that the work can report its progress and be stopped."""

from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np

from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.scores import Scores, score_texts

Report = Callable[[int, int], None]

# Enough to sort into full batches, and few enough seconds on a CPU for the bar to move.
_PART_CHARACTERS = 20_000


def explain_in_parts(
    explainer: ToxicityExplainer, texts: list[str], brief: bool, report: Report
) -> list[ToxicityResult]:
    results = (result for part in _parts(texts, report) for result in explainer.explain(part))
    return [replace(result, words=result.top_words()) if brief else result for result in results]


def score_in_parts(explainer: ToxicityExplainer, texts: list[str], report: Report) -> Scores:
    parts = [score_texts(explainer, part) for part in _parts(texts, report)]
    columns: dict[str, Any] = {}
    for field in fields(Scores):
        values = [getattr(part, field.name) for part in parts]
        if isinstance(values[0], np.ndarray):
            columns[field.name] = np.concatenate(values)
        elif isinstance(values[0], list):
            columns[field.name] = [row for value in values for row in value]
    return replace(parts[0], **columns)


def _parts(texts: list[str], report: Report) -> Iterator[list[str]]:
    start = size = 0
    report(0, len(texts))
    for end, text in enumerate(texts, 1):
        size += len(text) + 20
        if size >= _PART_CHARACTERS or end == len(texts):
            yield texts[start:end]
            report(end, len(texts))
            start, size = end, 0
