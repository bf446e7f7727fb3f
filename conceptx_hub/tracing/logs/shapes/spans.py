"""Spans, as OTLP JSON, the console exporter or Phoenix write them, whose attributes are flat or nested.

The attributes follow one of three conventions: OpenInference's, that of Vercel's AI SDK, or OpenTelemetry's `gen_ai`.
"""

from collections.abc import Callable
from typing import Any

from conceptx_hub.tracing.logs.pieces import Call, Piece, Result, document, parts_of, result, text, unread
from conceptx_hub.tracing.logs.values import Fields, fields_of, first_of, items_of, name_in, parsed, type_of

_LISTS = ("resourceSpans", "resource_spans", "scopeSpans", "scope_spans")
_OPERATIONS = ("chat", "text_completion", "generate_content", "completion")


def contents(value: Fields) -> list[Any] | None:
    """Open one level of an OTLP export."""
    name = name_in(value, *_LISTS) or ("spans" if isinstance(value.get("spans"), list) and len(value) <= 3 else None)
    return items_of(value[name]) if name and not name_in(value, "input", "prompt", "question", "request") else None


def id_of(span: Fields) -> Any:
    return first_of(span, "spanId", "span_id") or _lookup(span, "context.span_id")


def calls_llm(span: Fields) -> bool | None:
    attributes = _attributes(span)
    return None if attributes is None else _convention(span, attributes) is not None


def exchange(span: Fields) -> Fields | None:
    attributes = _attributes(span)
    if attributes is None or (read := _convention(span, attributes)) is None:
        return None
    request, response = read(attributes)
    status = fields_of(span.get("status")) | span
    code = str(first_of(status, "status_code", "code"))
    error = (code == "2" or "ERROR" in code) and (first_of(status, "description", "status_message", "message") or "?")
    return {"request": request, "response": response, "error": error}


def _convention(span: Fields, attributes: Fields) -> Callable[[Fields], tuple[Any, Any]] | None:
    """Return what reads the span's request and reply, or None if it calls no LLM."""
    if (kind := _lookup(attributes, "openinference.span.kind") or span.get("span_kind")) not in (None, "UNKNOWN"):
        return _openinference if kind == "LLM" else None
    if _lookup(attributes, "llm.input_messages"):
        return _openinference
    if operation := _lookup(attributes, "ai.operationId"):
        # The span around these calls has their first prompt, without what the tools then found.
        return _vercel if str(operation).endswith((".doGenerate", ".doStream")) else None
    if _lookup(attributes, "ai.prompt.messages"):
        return _vercel
    if operation := _lookup(attributes, "gen_ai.operation.name") or _lookup(attributes, "llm.request.type"):
        return _gen_ai if operation in _OPERATIONS else None
    return _gen_ai if _gen_ai(attributes)[0] else None


def _openinference(attributes: Fields) -> tuple[Any, Any]:
    asked, said = ([*map(_message, _numbered(attributes, f"llm.{side}_messages"))] for side in ("input", "output"))
    return asked or _lookup(attributes, "input.value"), said or _lookup(attributes, "output.value")


def _message(entry: Any) -> Fields:
    message = _lookup(entry, "message")
    role, answered = _lookup(message, "role"), _lookup(message, "tool_call_id")
    parts = [_part(_lookup(one, "message_content")) for one in _numbered(message, "contents")]
    content = _lookup(message, "content")
    # Some instruments write a text or a call both ways.
    parts = [part for part in parts_of(content) if part not in parts] + [
        one for one in parts if one["type"] != "tool_use"
    ]
    calls = [_call(_lookup(one, "tool_call")) for one in _numbered(message, "tool_calls")]
    return {
        "role": "assistant" if role == "model" else role,
        "parts": [Result(answered, parts)] if answered else parts + calls,
    }


def _part(part: Any) -> Fields:
    kind, words = _lookup(part, "type") or "text", _lookup(part, "text")
    return unread(str(kind)) if words is None else text(words) | {"type": kind}


def _call(call: Any) -> Call:
    return Call(_lookup(call, "id"), _lookup(call, "function.name"), _lookup(call, "function.arguments"))


def _vercel(attributes: Fields) -> tuple[Any, Any]:
    said = parts_of(_lookup(attributes, "ai.response.text") or _lookup(attributes, "ai.response.object"))
    said += [fields_of(call) | {"type": "tool-call"} for call in _numbered(attributes, "ai.response.toolCalls")]
    return _numbered(attributes, "ai.prompt.messages"), [{"role": "assistant", "content": said}] if said else None


def _gen_ai(attributes: Fields) -> tuple[Any, Any]:
    asked = _numbered(attributes, "gen_ai.input.messages") or _older(attributes, "prompt", "user")
    choices = _numbered(attributes, "gen_ai.output.messages") or _older(attributes, "completion", "assistant")
    system = _numbered(attributes, "gen_ai.system_instructions")
    return {"system": system, "messages": asked} if asked else None, choices[:1] or None


def _older(attributes: Any, name: str, role: str) -> list[Fields]:
    """Read `gen_ai.prompt.0.content` and its like."""
    messages = []
    for entry in map(fields_of, _numbered(attributes, f"gen_ai.{name}")):
        parts, answered = parts_of(entry.get("content")), entry.get("tool_call_id")
        calls = [{"type": "tool_call"} | fields_of(call) for call in _numbered(entry, "tool_calls")]
        messages.append(
            {"role": entry.get("role", role), "parts": [Result(answered, parts)] if answered else parts + calls}
        )
    return messages


def part(given: Fields) -> list[Piece] | None:
    """Read a part of a `gen_ai` message."""
    if type_of(given) == "text" and "text" not in given and "content" in given:
        return [text(given["content"])]
    if type_of(given) == "compaction" and given.get("content"):  # Anthropic's block is alike.
        return [document(given["content"], "the summary of earlier turns")]
    if type_of(given) in ("tool_call_response", "server_tool_call_response"):
        return [result(given.get("id"), first_of(given, "response", "result", "server_tool_call_response"))]
    return None


def _attributes(span: Fields) -> Fields | None:
    """Return them with those of the span's events, or None if this is no span."""
    own = _lookup(span, "attributes")
    if not (id_of(span) or name_in(span, "span_kind")) or (own is None and not name_in(span, "kind", "span_kind")):
        return None
    events = [_decoded(fields_of(event).get("attributes")) for event in items_of(parsed(span.get("events")))]
    return {name: value for found in [*events, _decoded(own)] for name, value in found.items()}


def _decoded(attributes: Any) -> Fields:
    if not isinstance(attributes := parsed(attributes), list):
        return fields_of(attributes)
    return {str(pair.get("key")): _value(pair.get("value")) for pair in map(fields_of, attributes)}


def _value(tagged: Any) -> Any:
    kind, value = next(iter(fields_of(tagged).items()), ("", None))
    if kind.startswith("array"):
        return [_value(item) for item in items_of(fields_of(value).get("values"))]
    return _decoded(fields_of(value).get("values")) if kind.startswith("kvlist") else value


def _lookup(value: Any, path: str) -> Any:
    """Follow a dotted path, whether its steps are nested objects or are joined in their keys."""
    step, _, rest = path.partition(".")
    fields = fields_of(value)
    below = {key[len(step) + 1 :]: one for key, one in fields.items() if str(key).startswith(f"{step}.")}
    found = fields_of(fields.get(step)) | below if below else fields.get(step)
    return _lookup(found, rest) if rest else found


def _numbered(value: Any, path: str) -> list[Any]:
    """Return the list at a path, which may be flattened into keys that begin 0, 1 and so on."""
    found = parsed(_lookup(value, path))
    if not isinstance(found, dict):
        return items_of(found)
    steps = {step for key in found if (step := str(key).partition(".")[0]).isdecimal()}
    items = [_lookup(found, str(number)) for number in range(len(steps))]
    return [] if None in items else items  # A span that is over its limit loses attributes.
