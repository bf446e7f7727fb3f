"""LangChain's messages, from `messages_to_dict`, `dumpd` or `model_dump` (as Ragas's are), and LangSmith's runs."""

from typing import Any

from conceptx_hub.tracing.logs.pieces import Call, Piece, document, parts_of, result
from conceptx_hub.tracing.logs.values import Fields, fields_of, first_of, items_of, type_of

_ROLES = {"system": "system", "human": "user", "ai": "assistant", "tool": "tool", "function": "tool"}


def unwrapped(given: Fields) -> Fields:
    """Return the fields of a message or a document, however it was serialised."""
    if given.get("lc") and isinstance(given.get("id"), list) and given["id"]:
        return {"type": str(given["id"][-1])} | fields_of(given.get("kwargs"))
    if "content" in fields_of(given.get("data")):
        return {"type": given.get("type")} | fields_of(given["data"])
    return given


def message(given: Fields) -> Fields | None:
    fields = unwrapped(given)
    kind = type_of(fields).lower().removesuffix("chunk").removesuffix("message")
    role = fields.get("role") if kind == "chat" else _ROLES.get(kind) if "role" not in fields else None
    if any("args" in fields_of(call) for call in items_of(fields.get("tool_calls"))):  # As Langfuse logs a message.
        role = role or fields.get("role")
    if role is None or "content" not in fields:
        return None
    if role == "tool":
        return {"role": role, "content": [result(fields.get("tool_call_id"), fields["content"])]}
    calls = map(fields_of, items_of(fields.get("tool_calls")) + items_of(fields.get("invalid_tool_calls")))
    return {"role": role, "content": parts_of(fields["content"]) + [_call(call) for call in calls]}


def _call(call: Fields) -> Call:
    return Call(call.get("id"), call.get("name"), first_of(call, "args", "arguments"))


def part(block: Fields) -> list[Piece] | None:
    """OpenTelemetry's tool calls are alike."""
    kind = type_of(block)
    if kind in ("tool_call", "server_tool_call"):
        return [_call(block)]
    if kind == "server_tool_result":
        return [result(block.get("tool_call_id"), block.get("output"))]
    return [document(block["text"], block.get("title"))] if kind == "text-plain" and block.get("text") else None


def contents(value: Fields) -> list[Any] | None:
    """Open a page of runs, or a run that holds its children. `inputs` and `outputs` are read as any record's are."""
    if isinstance(value.get("runs"), list) and "cursors" in value:
        return value["runs"]
    if "run_type" in value and value.get("child_runs"):
        return [value | {"child_runs": None}, *items_of(value["child_runs"])]
    return None


def calls_llm(run: Fields) -> bool | None:
    return str(run["run_type"]).lower() in ("llm", "chat_model") if "run_type" in run and "inputs" in run else None
