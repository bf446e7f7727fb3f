"""Running a trace on an LLM: the method that suits it, the cost, and the follow-ups."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from conceptx_hub.checks import check_range
from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm import ChatAPI, ChatModel, LocalLLM
from conceptx_hub.llm.embeddings import Embed, Embedder
from conceptx_hub.llm.messages import Chat
from conceptx_hub.llm.protocol import OnProgress, RequestError
from conceptx_hub.sentences import word_offsets
from conceptx_hub.tracing import views  # noqa: F401 (they register themselves)
from conceptx_hub.tracing.attribution import Attribution, Measure
from conceptx_hub.tracing.checking.checker import check_claims
from conceptx_hub.tracing.cost import MAX_WORDS, Cost, reply_cost, trace_cost, words_cost
from conceptx_hub.tracing.measures import Generation, Likelihood
from conceptx_hub.tracing.plan import GENERATED, LIKELIHOOD, TracePlan
from conceptx_hub.tracing.results import Proof, Source, Trace, Word
from conceptx_hub.tracing.sources import without

logger = logging.getLogger(__name__)

# A log may add others, such as a time, which an API would refuse.
_MESSAGE_KEYS = ("role", "content", "name", "refusal", "tool_calls", "tool_call_id", "function_call")


class Meter:
    """Turns work done into calls of `on_progress`. The total is an estimate, so only `finish` reaches it."""

    def __init__(self, cost: Cost, on_progress: OnProgress | None) -> None:
        self._total, self._done, self._on_progress = max(cost.local_tokens + cost.sent_tokens, 1), 0, on_progress
        self._tokens_a_request = cost.sent_tokens // max(cost.requests, 1)
        self.read(0)

    def read(self, tokens: int) -> None:
        self._done += tokens
        if self._on_progress:
            self._on_progress(min(self._done, self._total - 1), self._total)

    def writing(self) -> OnProgress:
        """Return the `on_progress` for one call of the LLM, which counts its replies."""
        before = self._done
        return lambda replies, _: self.read(before + replies * self._tokens_a_request - self._done)

    def finish(self) -> None:
        if self._on_progress:
            self._on_progress(self._total, self._total)


class Tracer:
    """Carries out plans from `plan_trace`. Other models than the LLM are loaded when they are first needed."""

    def __init__(self, llm: ChatModel, embedder: Embed | None = None, stand_in: LocalLLM | str | None = None) -> None:
        self.llm = llm
        self._embedder, self._stand_in, self._wants_stand_in = embedder, stand_in, stand_in is not None

    def method_for(self, plan: TracePlan) -> str:
        """Return the plan's method, or else the best one for this LLM."""
        can_score = isinstance(self.llm, LocalLLM) and self.llm.can_score
        stand_in = self._wants_stand_in or isinstance(self.llm, ChatAPI)
        return plan.method_with(self.llm.name, can_score=can_score, stand_in=stand_in)

    def cost(self, plan: TracePlan) -> Cost:
        """Estimate what `run` will take."""
        return trace_cost(plan, self.method_for(plan))

    def run(self, plan: TracePlan, *, on_progress: OnProgress | None = None) -> list[Trace]:
        """Return a trace for each statement of the plan."""
        method, meter = self.method_for(plan), self._announce(self.cost(plan), on_progress)
        response = plan.response
        if response is None:
            [response] = self._write(plan, meter, [plan.chat])
            if not response.strip():
                raise RequestError(f"'{self.llm.name}' wrote an empty reply, so there is nothing to trace.")
        measure, model = self._measure(method, plan, response, meter)
        attribution = Attribution(plan, response, measure, method, model)
        traces = list(map(attribution.trace, attribution.statements, check_claims(plan, response)))
        meter.finish()
        return traces

    def words(self, trace: Trace, source: Source | None = None, *, on_progress: OnProgress | None = None) -> Trace:
        """Return the trace with a value for each word of one source: what is lost without that word."""
        source, plan = source or trace.ranked[0], trace.plan
        if source not in trace.sources:
            raise ConceptXError("The source must be one of the trace's own, such as trace.ranked[1].")
        whole = plan.sources[trace.sources.index(source)]
        words = [
            replace(whole, start=whole.start + start, end=whole.start + end, text=whole.text[start:end])
            for start, end in word_offsets(whole.text)
        ]
        if not 1 <= len(words) <= MAX_WORDS:
            raise RequestError(f"The source has {len(words):,} words; from 1 to {MAX_WORDS} can be traced.")
        meter = self._announce(words_cost(plan, trace.method, len(words), len(whole.text)), on_progress)
        measure, _ = self._measure(trace.method, plan, trace.response, meter)
        # With the other sources out, none of them can make up for a missing word.
        others = [other for other in plan.candidates if other != whole]
        chats = [without(plan.chat, [*others, *removed]) for removed in ([], *([word] for word in words))]
        values = measure.values_of(chats, (trace.start, trace.end)).pieces.sum(axis=1)
        meter.finish()
        scored = [
            Word(word.message, word.part, word.start, word.end, word.text, float(values[0] - value))
            for word, value in zip(words, values[1:], strict=True)
        ]
        return replace(trace, words=scored, evaluations=trace.evaluations + len(chats))

    def prove(self, trace: Trace, top: int | None = None, *, on_progress: OnProgress | None = None) -> Trace:
        """Return the trace with the LLM's replies to the whole chat, and to the chat without the top sources."""
        if top is not None:
            check_range("top", top, 1, len(trace.sources))
        removed, plan = trace.top if top is None else trace.ranked[:top], trace.plan
        if not removed:
            raise ConceptXError("No source supports the statement, so there is none to take out; give top=1 or more.")
        chats = [without(plan.chat, [plan.sources[trace.sources.index(source)] for source in removed])]
        chats += [plan.chat] if plan.response is not None else []
        meter = self._announce(reply_cost(plan, len(chats)), on_progress)
        lacking, *whole = self._write(plan, meter, chats)
        meter.finish()
        return replace(trace, proof=Proof(self.llm.name, removed, whole[0] if whole else trace.response, lacking))

    def _announce(self, cost: Cost, on_progress: OnProgress | None) -> Meter:
        if isinstance(self.llm, ChatAPI):
            # A warning, because Python shows no lower level unless it is asked to.
            logger.log(logging.WARNING if cost.requests else logging.INFO, "This takes %s.", cost)
        return Meter(cost, on_progress)

    def _write(self, plan: TracePlan, meter: Meter, chats: Sequence[Chat]) -> list[str]:
        sendable = [[_sendable(message) for message in chat] for chat in chats]
        return self.llm.reply(sendable, max_new_tokens=plan.max_new_tokens, on_progress=meter.writing())

    def _measure(self, method: str, plan: TracePlan, response: str, meter: Meter) -> tuple[Measure, str]:
        if method == GENERATED:
            self._embedder = self._embedder or Embedder()
            return Generation(partial(self._write, plan, meter), self._embedder, response), self.llm.name
        if method == LIKELIHOOD and isinstance(self.llm, LocalLLM):
            return Likelihood(self.llm.scorer(), plan, response, meter.read), self.llm.name
        if not isinstance(self._stand_in, LocalLLM):
            self._stand_in = LocalLLM(self._stand_in)
        return Likelihood(self._stand_in.scorer(), plan, response, meter.read), self._stand_in.name


def _sendable(message: Any) -> Any:
    """Many APIs refuse empty text, and a tool's result cannot be dropped while its call stays."""
    message = {key: value for key, value in message.items() if key in _MESSAGE_KEYS}
    content = message.get("content")
    if isinstance(content, list):
        parts = (part for part in content if part.get("text") != "")
        content = [{"type": "text", "text": part["text"]} if "origin" in part else part for part in parts]
    if content is None or (not content and message.get("tool_calls")):
        return {**message, "content": None} if message.get("tool_calls") else message
    return {**message, "content": content or "..."}
