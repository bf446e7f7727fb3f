"""OpenTelemetry's attributes for generative AI."""

from typing import Any

from conceptx_hub.tracing.logs.pieces import Piece, Result, document, parts_of, result, text
from conceptx_hub.tracing.logs.shapes.spans import attributes_of, error_of, lookup, numbered
from conceptx_hub.tracing.logs.values import Fields, fields_of, first_of, type_of

_OPERATIONS = ("chat", "text_completion", "generate_content")


def calls_llm(span: Fields) -> bool | None:
    if (attributes := attributes_of(span)) is None:
        return None
    operation = lookup(attributes, "gen_ai.operation.name") or lookup(attributes, "llm.request.type")
    return operation in (*_OPERATIONS, "completion") if operation else bool(_request(attributes))


def _request(attributes: Any) -> list[Any]:
    return numbered(attributes, "gen_ai.input.messages") or _older(attributes, "prompt", "user")


def _older(attributes: Any, name: str, role: str) -> list[Fields]:
    """Read `gen_ai.prompt.0.content` and its like."""
    messages = []
    for entry in map(fields_of, numbered(attributes, f"gen_ai.{name}")):
        parts, answered = parts_of(entry.get("content")), entry.get("tool_call_id")
        calls = [{"type": "tool_call"} | fields_of(call) for call in numbered(entry, "tool_calls")]
        messages.append(
            {"role": entry.get("role", role), "parts": [Result(answered, parts)] if answered else parts + calls}
        )
    return messages


def exchange(span: Fields) -> Fields | None:
    if not calls_llm(span):
        return None
    attributes = attributes_of(span)
    choices = numbered(attributes, "gen_ai.output.messages") or _older(attributes, "completion", "assistant")
    asked, system = _request(attributes), numbered(attributes, "gen_ai.system_instructions")
    return {
        "request": {"system": system, "messages": asked} if asked else None,
        "response": choices[:1] or None,
        "error": error_of(span),
    }


def part(given: Fields) -> list[Piece] | None:
    if type_of(given) == "text" and "text" not in given and "content" in given:
        return [text(given["content"])]
    if type_of(given) == "compaction" and given.get("content"):  # Anthropic's block is alike.
        return [document(given["content"], "the summary of earlier turns")]
    if type_of(given) in ("tool_call_response", "server_tool_call_response"):
        return [result(given.get("id"), first_of(given, "response", "result", "server_tool_call_response"))]
    return None
