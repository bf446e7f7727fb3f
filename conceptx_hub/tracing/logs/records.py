"""The records within a logged value: a page, a trace or an export may hold many, of which some call no LLM."""

from collections.abc import Iterator
from typing import Any

from conceptx_hub.tracing.logs.shapes import batches, langfuse, langsmith, openinference, opentelemetry, spans, vercel
from conceptx_hub.tracing.logs.values import Fields, plain

_CONTAINERS = (spans.contents, langsmith.contents, langfuse.contents, batches.contents)
_STEPS = (langsmith.calls_llm, openinference.calls_llm, vercel.calls_llm, opentelemetry.calls_llm, langfuse.calls_llm)


def _is_foreign(value: Any) -> bool:
    """A record with `messages` is a chat, whatever else it holds."""
    return isinstance(value, dict) and "messages" not in value


def records_in(value: Any) -> Iterator[Any]:
    value = plain(value)
    openings = (contents(value) for contents in _CONTAINERS if _is_foreign(value))
    if (inner := next((found for found in openings if found is not None), None)) is None:
        yield value
    for one in inner or ():
        yield from records_in(one)


def calls_llm(record: Any) -> bool | None:
    """Say whether a span, a run or an observation is a call to an LLM. Return None for any other record."""
    verdicts = (verdict(record) for verdict in _STEPS if _is_foreign(record))
    return next((found for found in verdicts if found is not None), None)


def exchange_in(record: Fields) -> Fields:
    """Return the record with its request and its reply under names that are read."""
    adapters = (batches.exchange, openinference.exchange, vercel.exchange, opentelemetry.exchange, langfuse.exchange)
    return next(filter(None, (adapter(record) for adapter in adapters if _is_foreign(record))), record)
