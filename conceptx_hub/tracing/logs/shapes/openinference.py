"""OpenInference's attributes, which Phoenix stores."""

from typing import Any

from conceptx_hub.tracing.logs.pieces import Call, Result, parts_of, text, unread
from conceptx_hub.tracing.logs.shapes.spans import attributes_of, error_of, lookup, numbered
from conceptx_hub.tracing.logs.values import Fields


def calls_llm(span: Fields) -> bool | None:
    if (attributes := attributes_of(span)) is None:
        return None
    kind = lookup(attributes, "openinference.span.kind") or span.get("span_kind")
    if kind in (None, "UNKNOWN"):
        return bool(lookup(attributes, "llm.input_messages")) or None
    return kind == "LLM"


def exchange(span: Fields) -> Fields | None:
    if not calls_llm(span):
        return None
    attributes = attributes_of(span)
    asked, said = ([*map(_message, numbered(attributes, f"llm.{side}_messages"))] for side in ("input", "output"))
    return {
        "request": asked or lookup(attributes, "input.value"),
        "response": said or lookup(attributes, "output.value"),
        "error": error_of(span),
    }


def _message(entry: Any) -> Fields:
    message = lookup(entry, "message")
    role, answered = lookup(message, "role"), lookup(message, "tool_call_id")
    parts = [_part(lookup(one, "message_content")) for one in numbered(message, "contents")]
    content = lookup(message, "content")
    # Some instruments write a text or a call both ways.
    parts = [part for part in parts_of(content) if part not in parts] + [
        one for one in parts if one["type"] != "tool_use"
    ]
    calls = [_call(lookup(one, "tool_call")) for one in numbered(message, "tool_calls")]
    return {
        "role": "assistant" if role == "model" else role,
        "parts": [Result(answered, parts)] if answered else parts + calls,
    }


def _part(part: Any) -> Fields:
    kind, words = lookup(part, "type") or "text", lookup(part, "text")
    return unread(str(kind)) if words is None else text(words) | {"type": kind}


def _call(call: Any) -> Call:
    return Call(lookup(call, "id"), lookup(call, "function.name"), lookup(call, "function.arguments"))
