"""The items of OpenAI's Responses API."""

from conceptx_hub.tracing.logs.pieces import Call, Piece, Result, document, result, text, unread
from conceptx_hub.tracing.logs.values import Fields, fields_of, first_of, items_of, type_of

_OWN_TOOLS = ("function_call", "custom_tool_call", "tool_search_call", "program")
_TOOL_LISTS = ("mcp_list_tools", "additional_tools")
_OPAQUE = ("compaction", "item_reference")
_OTHER_ITEMS = ("reasoning", "program", "program_output", "tool_search_output", *_OPAQUE)


def is_item(value: Fields) -> bool:
    """Say whether this stands among the messages and is none, such as reasoning, a tool's call or its output."""
    kind = type_of(value)
    is_step = kind in _OTHER_ITEMS or kind.endswith(("_call", "_call_output"))
    return kind in _TOOL_LISTS or ("role" not in value and is_step)


def is_opaque(item: Fields) -> bool:
    """Say whether this stands for turns that only the server can read."""
    return type_of(item) in _OPAQUE


def is_commentary(message: Fields) -> bool:
    """Say whether the model said this on the way to its answer."""
    return message.get("phase") == "commentary"


def part(item: Fields) -> list[Piece] | None:
    kind, call = type_of(item), first_of(item, "call_id", "id")
    name = kind.removesuffix("_call")
    if kind.startswith("tool_search"):  # The server's own search has no call_id, and its output another id.
        call = item.get("call_id")
    if item == unread(kind):
        return None
    if kind in ("input_text", "output_text") and "text" in item:
        return [text(item["text"])]
    if kind in _OWN_TOOLS:
        return [Call(call, item.get("name") or name, first_of(item, "arguments", "input", "code"))]
    if kind == "program_output":
        return [result(call, item.get("result"))]
    if kind == "tool_search_output":  # It holds the definitions of tools, which are no evidence.
        return [Result(call, [unread(kind)])]
    if kind.endswith("_call_output"):
        output = item.get("output")
        return [Result(call, [unread(kind)]) if kind == "computer_call_output" else result(call, output)]
    if kind.endswith("_call"):
        asked = Call(call, item.get("name") or name, first_of(item, "arguments", "action"))
        # The caller runs a tool that has a call_id, and sends its output as another item.
        return [asked] if "call_id" in item else [asked, _built_in_result(item)]
    return [] if kind in _TOOL_LISTS else None


def _built_in_result(item: Fields) -> Result:
    """The API leaves out what its own tools found, unless the request's `include` asks for it."""
    if (output := first_of(item, "output", "outputs")) is not None:
        return result(item.get("id"), output)
    files = map(fields_of, items_of(item.get("results")))
    found = [document(one["text"], one.get("filename")) if one.get("text") else unread(item["type"]) for one in files]
    return Result(item.get("id"), [unread(item["type"])] if item.get("results") is None else found)


def stored_parts(request: Fields) -> list[Fields]:
    """Name the context that the server keeps."""
    earlier = request.get("previous_response_id") or (request.get("conversation") and "input" in request)
    return [unread("stored_conversation")] * bool(earlier) + [unread("stored_prompt")] * has_stored_prompt(request)


def has_stored_prompt(request: Fields) -> bool:
    return isinstance(request.get("prompt"), dict) and "id" in request["prompt"]
