"""What a logged request gave the model, as messages."""

from typing import Any

from conceptx_hub.errors import ConceptXError
from conceptx_hub.tracing.logs.messages import is_message, read_messages, with_parts
from conceptx_hub.tracing.logs.pieces import parts_of
from conceptx_hub.tracing.logs.shapes import evaluation_rows, ollama, responses_api
from conceptx_hub.tracing.logs.values import Fields, fields_of, items_of, name_in, parsed

_WRAPPERS = ("request", "body", "params", "inputs", "input")
_SYSTEM = ("system", "instructions", "instruction", "system_prompt", "systemPrompt")
_PROMPTS = ("turns", "prompt", "prompts", "input", "user_input", "question", "query")


def request_in(record: Fields) -> Fields:
    """Return the record's fields together with those of the request that it wraps."""
    for name in _WRAPPERS if record.get("messages") is None else ():
        inner, outer = parsed(record.get(name)), {key: value for key, value in record.items() if key != name}
        if isinstance(inner, dict) and not is_message(inner):
            if name_in(found := request_in(inner), "messages", *_PROMPTS):
                return outer | found
        elif inner and name in ("request", "inputs"):
            return outer | {"input": record[name]}
    return record


def read_request(request: Fields) -> Any:
    messages = _prompted(request) if request.get("messages") is None else _unbatched(parsed(request["messages"]))
    if not isinstance(messages, list | tuple) or not messages:
        return messages
    system = [message for name in _SYSTEM if request.get(name) for message in _as_messages(request[name], "system")]
    used = [{"role": "assistant", "content": tools}] if (tools := evaluation_rows.tools(request)) else []
    chat = read_messages(messages)
    opening = [message for message in read_messages(system) if message not in chat[:1]]  # Some logs have it twice.
    if used and fields_of(chat[-1] if chat else None).get("role") != "assistant":
        chat += read_messages(used)[:-1]
    given = evaluation_rows.documents(request)
    if given and "messages" in request:  # Its prompt may quote them already.
        said = _unspaced("".join(str(part.get("text")) for one in opening + chat for part in _parts(one)))
        given = [one for one in given if _unspaced(one["text"]) not in said]
    return opening + with_parts(chat, given + responses_api.stored_parts(request) + ollama.unread_parts(request))


def _prompted(request: Fields) -> list[Any]:
    names = [name for name in _PROMPTS if request.get(name) is not None]
    if not names:
        raise ConceptXError(f'There is no "messages" among the fields {", ".join(map(repr, list(request)[:12]))}.')
    history = request.get("chat_history") or request.get("history")
    messages = _as_messages(history, "user") if history else []
    for name in names:
        if not (name == "prompt" and responses_api.has_stored_prompt(request)):
            asked = _as_messages(request[name], "user")
            messages += asked if asked != messages[-len(asked) :] else []  # A log may have its prompt under two names.
    return messages


def _as_messages(value: Any, role: str) -> list[Any]:
    """Read messages, or else the content of one."""
    found = items_of(_unbatched(parsed(value)))
    if any(map(is_message, found)):
        return found
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        value = "\n\n".join(value)
    return [{"role": role, "content": value}]


def _unbatched(messages: Any) -> Any:
    """LangChain logs a batch of one."""
    return (
        messages[0] if isinstance(messages, list) and len(messages) == 1 and isinstance(messages[0], list) else messages
    )


def _parts(message: Any) -> list[Fields]:
    return [fields_of(part) for part in parts_of(fields_of(message).get("content"))]


def _unspaced(text: str) -> str:
    return "".join(text.split())
