"""Score a comment again without the words that its reason quotes: each kind's, and then all of them."""

from collections.abc import Sequence
from dataclasses import replace

from conceptx_hub.toxicity.judge import Judge
from conceptx_hub.toxicity.rescoring import cut_out
from conceptx_hub.toxicity.results import Span, ToxicityResult, WhatIf


def _apart(spans: Sequence[Span]) -> list[Span]:
    apart: list[Span] = []
    for span in sorted(spans):
        if apart and span.start < apart[-1].end:
            apart[-1] = Span(apart[-1].start, max(apart[-1].end, span.end))
        else:
            apart.append(span)
    return apart


def _removals(result: ToxicityResult) -> dict[str | None, list[Span]]:
    removals: dict[str | None, list[Span]] = {kind: spans for kind, spans in result.quoted.items() if kind and spans}
    if len(removals) > 1:
        # A message of self-harm stays: nobody should be told how to get one past the filter.
        quoted = removals if "self_harm" in result.warnings else result.quoted
        removals[None] = _apart([span for spans in quoted.values() for span in spans])
    return removals


def with_what_if(results: Sequence[ToxicityResult], judge: Judge) -> list[ToxicityResult]:
    """Return the results with their `what_if`. All the changed texts are scored together."""
    removals = list(map(_removals, results))
    cuts = ((result.text, spans) for result, its in zip(results, removals, strict=True) for spans in its.values())
    verdicts = ((again.toxicity, again.toxic) for again in judge.judgements([cut_out(*cut)[0] for cut in cuts]))
    return [
        replace(result, what_if=[WhatIf(kind, spans, *next(verdicts)) for kind, spans in its.items()])
        for result, its in zip(results, removals, strict=True)
    ]
