"""Ollama's messages, and the rest of a request to /api/generate."""

from conceptx_hub.tracing.logs.pieces import Call, parts_of, unread
from conceptx_hub.tracing.logs.values import Fields, fields_of, items_of


def message(given: Fields) -> Fields | None:
    """Images stand beside the content, and a call's arguments are an object."""
    calls = [
        (fields_of(call), fields_of(fields_of(call).get("function"))) for call in items_of(given.get("tool_calls"))
    ]
    if "role" not in given or not (given.get("images") or any(isinstance(f.get("arguments"), dict) for _, f in calls)):
        return None
    asked = [Call(call.get("id"), function.get("name"), function.get("arguments")) for call, function in calls]
    return {"role": given["role"], "content": parts_of(given.get("content")) + _images(given) + asked}


def _images(given: Fields) -> list[Fields]:
    return [unread("image") for _ in items_of(given.get("images"))]


def is_tokens(context: object) -> bool:
    return isinstance(context, list) and bool(context) and all(isinstance(token, int) for token in context)


def unread_parts(request: Fields) -> list[Fields]:
    """A request's `context` is the earlier turns, as tokens. A response, which says that it is done, has its own."""
    earlier = is_tokens(request.get("context")) and "done" not in request
    return _images(request) + [unread("context_tokens")] * earlier if "prompt" in request else []
