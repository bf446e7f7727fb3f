"""The work that needs a GPU, if there is one, and how long to book it for.

On ZeroGPU each function runs in a forked process: what goes in and comes out is pickled, and nothing else comes back.
"""

import math
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np

from conceptx_hub.app.serving.queues import Progress, Steps, as_steps
from conceptx_hub.prompts.explainer import ConceptX
from conceptx_hub.prompts.plan import Plan
from conceptx_hub.prompts.results import Explanation, Steering
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.scores import Scores, score_texts

# Enough to sort into full batches, and few enough seconds on a CPU for Stop to feel prompt.
_STEP_CHARACTERS = 20_000

# Cautious guesses, not measurements. A visitor's quota must cover the booking, but pays only for the time used.
_START_SECONDS = 8
_SCORED_BYTES_A_SECOND = 60_000
_PROMPT_BYTES_A_SECOND = 20_000
_SECONDS_A_TOKEN = 0.06
_PROMPTS_A_BATCH = 32
_LONGEST_SECONDS = 115  # Within an anonymous visitor's daily quota.


class GpuWork:
    def __init__(self, explainer: ToxicityExplainer, conceptx: ConceptX) -> None:
        self._explainer, self._conceptx = explainer, conceptx

    def comments(self, texts: list[str], brief: bool) -> Steps[list[ToxicityResult]]:
        """Explain comments. `brief` keeps only each one's top words, which is all that a table shows."""
        results: list[ToxicityResult] = []
        for done, part in _parts(texts):
            yield Progress("Scoring", done, len(texts))
            explained = self._explainer.explain(part)
            results += [replace(one, words=one.top_words()) for one in explained] if brief else explained
        yield results

    def corpus(self, texts: list[str]) -> Steps[Scores]:
        """Score the texts of an audit."""
        scored = []
        for done, part in _parts(texts):
            yield Progress("Scoring", done, len(texts))
            scored.append(score_texts(self._explainer, part))
        yield _joined(scored)

    def explain(self, plan: Plan) -> Steps[Explanation]:
        yield from as_steps("Generating responses", lambda report: self._conceptx.run(plan, on_progress=report))

    def steer(self, start: Plan | Explanation, edit: str | None, to: str | None) -> Steps[Steering]:
        """Steer from an explanation, making it first if there is only its plan."""

        def work(report: Any) -> Steering:
            explanation = self._conceptx.run(start, on_progress=report) if isinstance(start, Plan) else start
            return self._conceptx.steer(explanation, edit=edit, to=to, on_progress=report)

        yield from as_steps("Generating responses", work)


def scoring_seconds(texts: list[str], *_: object) -> int:
    # Bytes follow tokens better than characters do, and even a short text has some cost.
    return _booking(sum(len(text.encode()) + 20 for text in texts) / _SCORED_BYTES_A_SECOND)


def explaining_seconds(plan: Plan) -> int:
    return _booking(_generating(plan.requests, plan.max_new_tokens))


def steering_seconds(start: Plan | Explanation, *_: object) -> int:
    plan, prompts = (start, start.requests) if isinstance(start, Plan) else (start.plan, [])
    return _booking(_generating(prompts, plan.max_new_tokens) + _generating([plan.prompt], plan.max_new_tokens))


def _generating(prompts: list[str], new_tokens: int) -> float:
    reading = sum(len(prompt.encode()) for prompt in prompts) / _PROMPT_BYTES_A_SECOND
    return reading + math.ceil(len(prompts) / _PROMPTS_A_BATCH) * new_tokens * _SECONDS_A_TOKEN


def _booking(seconds: float) -> int:
    return min(math.ceil(_START_SECONDS + seconds), _LONGEST_SECONDS)


def _parts(texts: list[str]) -> Iterator[tuple[int, list[str]]]:
    start = size = 0
    for end, text in enumerate(texts, 1):
        size += len(text) + 20
        if size >= _STEP_CHARACTERS or end == len(texts):
            yield start, texts[start:end]
            start, size = end, 0


def _joined(parts: list[Scores]) -> Scores:
    columns: dict[str, Any] = {}
    for field in fields(Scores):
        values = [getattr(part, field.name) for part in parts]
        if isinstance(values[0], np.ndarray):
            columns[field.name] = np.concatenate(values)
        elif isinstance(values[0], list):
            columns[field.name] = [row for value in values for row in value]
    return replace(parts[0], **columns)
