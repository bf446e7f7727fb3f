"""Score a comment again without the words that its reason quotes, one kind at a time."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from conceptx_hub.toxicity.results import Span, ToxicityResult, WhatIf
from conceptx_hub.toxicity.terms import cut_out


def _everywhere(result: ToxicityResult, spans: Sequence[Span]) -> list[Span]:
    """Return each place where one of these phrases stands as whole words, since a reason quotes a repeat only once."""
    starts, ends = {word.start for word in result.words}, {word.end for word in result.words}
    starts -= {word.start for word in result.quoted_words(None)}  # A message of self-harm is not the kind's.
    found = set(spans)
    for phrase in {result.text[start:end].lower() for start, end in spans}:
        matches = re.finditer(re.escape(phrase), result.text, re.IGNORECASE)
        found |= {Span(*match.span()) for match in matches if match.start() in starts and match.end() in ends}
    apart: list[Span] = []
    for span in sorted(found):
        if apart and span.start < apart[-1].end:
            apart[-1] = Span(apart[-1].start, max(apart[-1].end, span.end))
        else:
            apart.append(span)
    return apart


def with_what_if(
    results: Sequence[ToxicityResult], explain: Callable[[list[str]], list[ToxicityResult]]
) -> list[ToxicityResult]:
    """Return the results with their `what_if`. `explain` scores all the changed texts together."""
    removals = [
        {concept: _everywhere(result, spans) for concept, spans in result.quoted.items() if concept and spans}
        for result in results
    ]
    rests = [
        {concept: cut_out(result.text, spans)[0] for concept, spans in removed.items()}
        for result, removed in zip(results, removals, strict=True)
    ]
    texts = list(dict.fromkeys(text for rest in rests for text in rest.values()))
    verdicts = {again.text: (again.toxicity, again.toxic) for again in explain(texts)}
    return [
        replace(result, what_if=[WhatIf(name, spans, *verdicts[rest[name]]) for name, spans in removed.items()])
        for result, removed, rest in zip(results, removals, rests, strict=True)
    ]
