"""Langfuse's observations and traces."""

import re
from typing import Any

from conceptx_hub.errors import ConceptXError
from conceptx_hub.tracing.logs.values import (
    Fields,
    as_text,
    fields_of,
    items_of,
    name_in,
    parsed,
    type_of,
    unquoted,
)

_SCHEMAS = ("parameters", "input_schema", "args_schema")
_PROVIDERS_TOOL = re.compile(
    r"(function|custom|mcp|(web|file|tool)_search(_preview)?|web_fetch|code_(interpreter|execution)|image_generation"
    r"|computer(_use_preview)?|bash|shell|text_editor|memory)[_\d]*"
)


def contents(value: Fields) -> list[Any] | None:
    """Open a page of the API, or a trace that holds a generation."""
    if isinstance(value.get("data"), list) and value.keys() <= {"data", "meta", "next_cursor"}:  # Or Phoenix's page.
        return value["data"]
    observations = _observations(value)
    return observations if any(map(calls_llm, observations)) else None


def _observations(trace: Fields) -> list[Fields]:
    return [one for one in items_of(trace.get("observations")) if isinstance(one, dict)]


def calls_llm(observation: Fields) -> bool | None:
    is_observation = type_of(observation).isupper() and name_in(observation, "traceId", "trace_id")
    return type_of(observation) == "GENERATION" if is_observation else None


def exchange(record: Fields) -> Fields | None:
    if calls_llm(record):
        error = record.get("level") == "ERROR" and (record.get("statusMessage") or record.get("status_message") or "?")
        if not name_in(record, "input", "output"):
            raise ConceptXError(
                "This generation has no input or output. Langfuse's API leaves them out unless its fields include io: "
                "export again with fields=core,basic,io."
            )
        if isinstance(request := parsed(unquoted(record.get("input"))), list):
            request = [_with_text(message) for message in request if not _defines_a_tool(fields_of(message))]
        return {"request": request, "response": record.get("output"), "error": error}
    if found := [one for one in _observations(record) if type_of(one) == "RETRIEVER"]:
        # With no generation to show the prompt, what was retrieved is the best account of it.
        outputs = [parsed(one.get("output")) for one in found]
        contexts = [one for output in outputs for one in items_of(fields_of(output).get("documents", output))]
        return record | {"contexts": contexts}
    return None


def _defines_a_tool(message: Fields) -> bool:
    """The LangChain handler adds each tool that the model may call as a tool's message, which answers no call."""
    if message.get("role") != "tool" or "tool_call_id" in message:
        return False
    tool = fields_of(message.get("content"))
    has_schema = ("name" in tool and name_in(tool, *_SCHEMAS)) or name_in(tool, "function_declarations", "toolSpec")
    return bool(has_schema or _PROVIDERS_TOOL.fullmatch(type_of(tool)))


def _with_text(message: Any) -> Any:
    """Langfuse decodes content that is JSON."""
    content = fields_of(message).get("content")
    is_json = isinstance(content, dict) or (isinstance(content, list) and not all(map(type_of, content)))
    return fields_of(message) | {"content": as_text(content)} if is_json else message
