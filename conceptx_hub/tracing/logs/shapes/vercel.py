"""The model messages and UI messages of Vercel's AI SDK, from version 4 on."""

from typing import Any

from conceptx_hub.tracing.logs.pieces import Call, Piece, Result, parts_of, result, unread
from conceptx_hub.tracing.logs.values import Fields, fields_of, first_of, items_of, name_in, type_of


def message(given: Fields) -> Fields | None:
    """OpenTelemetry's messages have `parts` too."""
    if "role" not in given or not (isinstance(given.get("parts"), list) or given.get("toolInvocations")):
        return None
    used = [{"type": "tool-invocation", "toolInvocation": one} for one in items_of(given.get("toolInvocations"))]
    attached = [unread("file") for _ in items_of(given.get("experimental_attachments"))]
    parts = parts_of(given.get("parts")) or used + parts_of(given.get("content"))
    return {"role": given["role"], "content": parts + attached}


def part(given: Fields) -> list[Piece] | None:
    kind, use = type_of(given), fields_of(given.get("toolInvocation")) or given
    if kind == "step-start":
        return []
    if "toolCallId" not in use or kind.startswith("tool-approval"):
        return None
    call = Call(use["toolCallId"], use.get("toolName") or kind.removeprefix("tool-"), first_of(use, "input", "args"))
    if kind == "tool-result":
        return [_result(call.id, first_of(use, "output", "result"))]
    outcome = name_in(use, "output", "result", "errorText")
    return [call, result(call.id, use[outcome])] if outcome else [call]


def _result(call: Any, output: Any) -> Result:
    if type_of(output) == "content" and "value" in output:
        return Result(call, output["value"])
    wrapped = type_of(output) in ("text", "json", "error-text", "error-json") and "value" in output
    return result(call, output["value"] if wrapped else output)
