"""A logged reply's text, and the tool results that came with it."""

import re
from collections.abc import Sequence
from typing import Any

from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.messages import PART_SEPARATOR
from conceptx_hub.llm.responses import NoMessageError, OnlyReasoningError, read_reply
from conceptx_hub.tracing.logs.messages import is_message, known_items, read_messages, with_parts
from conceptx_hub.tracing.logs.shapes.responses_api import is_commentary
from conceptx_hub.tracing.logs.values import (
    Fields,
    failed,
    fields_of,
    items_of,
    name_in,
    parsed,
    plain,
    type_of,
    unquoted,
)

_FIELDS = ("response", "reply", "completion", "output", "answer", "outputs", "actual_output", "actualOutput")
_INNER_FIELDS = ("body", "generations", "messages", *_FIELDS, "output_text", "result", "text", "content")
_LIKE_A_REPLY = re.compile(
    r"(?!expected|reference|ground|gold|ideal|correct|structured)"
    r".*(response|reply|answer|output|completion|generation|prediction|result|assistant|(generated|output).?text)s?"
    r"(.?(text|body|json|message|content))?|message|content|candidates",
    re.IGNORECASE,
)


class OnlyCallsError(ConceptXError):
    """The reply is a step of an agent, which says nothing."""


def with_reply(record: Fields, chat: list[Any]) -> tuple[list[Any], str | None]:
    """Return the chat with any tool results of the reply, and the reply if the record keeps it apart."""
    name = name_in(record, *_FIELDS, "choices") or ("message" if is_message(record.get("message")) else None)
    if record.get("error") and not (name and record[name]) and not _ends_in_reply(chat):
        raise failed(record["error"])
    if name is None:
        if not _ends_in_reply(chat):
            _refuse_unknown_reply(record)
        return chat, None
    try:
        found = _opened({name: record[name]} if name == "choices" else record[name])
        return (chat, found) if isinstance(found, str) else _parted(chat, found)
    except OnlyReasoningError:
        raise ConceptXError("The logged reply holds reasoning and no answer.") from None
    except NoMessageError:
        raise ConceptXError(f'"{name}" must be text, a message or a chat completion.') from None


def _ends_in_reply(chat: list[Any]) -> bool:
    return bool(chat) and str(fields_of(chat[-1]).get("role")).strip().lower() == "assistant"


def _refuse_unknown_reply(record: Fields) -> None:
    for name, value in record.items():
        if value and isinstance(plain(value), str | dict | list) and _LIKE_A_REPLY.fullmatch(str(name)[:80]):
            raise ConceptXError(f'The field {name[:80]!r} looks like the reply. Name it "response", or remove it.')


def _opened(value: Any) -> str | list[Any]:
    """Return a reply's text or its messages."""
    if isinstance(value := plain(unquoted(value)), str):
        return _opened(parsed(value)) if _is_envelope(parsed(value)) else value
    if isinstance(value, list | tuple):
        if _are_messages(value):
            return list(value)
        if value and all(type_of(plain(part)) and "message" not in plain(part) for part in value):
            return [{"role": "assistant", "content": list(value)}]
        if len(value) == 1 or (value and all("generation_info" in fields_of(one) for one in value)):
            return _opened(value[0])
    if not isinstance(value, dict) or value.get("done") is False:
        raise NoMessageError
    if is_message(value) or is_message(value.get("message")):
        return [value if is_message(value) else value["message"]]
    if value.get("error"):
        raise failed(value["error"])
    if "choices" in value:
        choice = fields_of(next(iter(items_of(value["choices"])), None))
        if choice.get("delta") and not choice.get("message"):
            raise NoMessageError
        return _opened(choice["text"]) if "text" in choice and not choice.get("message") else _completion(value, choice)
    if name := name_in(value, *_INNER_FIELDS):
        # In Ollama's response, text is the model's own even if it is JSON.
        return value[name] if isinstance(value[name], str) and "done" in value else _opened(value[name])
    raise NoMessageError


def _completion(body: Fields, choice: Fields) -> str | list[Any]:
    return str(read_reply(body)) or ([choice["message"]] if is_message(choice.get("message")) else "")


def _is_envelope(value: Any) -> bool:
    """Tell a provider's response from JSON that the model wrote as its answer."""
    if isinstance(value, list):
        return (_are_messages(value) and any(map(_is_envelope, known_items(value)[0][-1:]))) or _are_blocks(value)
    if not isinstance(value, dict):
        return False
    choice = fields_of(next(iter(items_of(value.get("choices"))), None))
    return bool(
        (is_message(value) and _ends_in_reply(read_messages([value])))
        or name_in(choice, "message", "delta", "finish_reason")
        or value.get("object") in ("response", "chat.completion")
        or value.keys() >= {"model", "done"}
        or value.keys() >= {"status_code", "body"}
        or value.keys() >= {"generations", "llm_output"}
        or fields_of(value.get("error")).keys() >= {"message", "type"}
    )


def _are_messages(value: Sequence[Any]) -> bool:
    """With no speaker among them, unknown items are rather the parts of one message."""
    items = known_items(value)[0] if any("role" in fields_of(one) for one in value) else value
    return bool(items) and all(map(is_message, items))


def _are_blocks(value: list[Any]) -> bool:
    kinds = {type_of(block) for block in value}
    known = kinds <= {"text", "thinking", "redacted_thinking", "tool_use", "compaction"}
    return bool(value) and known and all("text" in block for block in value if type_of(block) == "text")


def _parted(chat: list[Any], found: list[Any]) -> tuple[list[Any], str]:
    """The reply is what the assistant says last. What comes before it joins the chat, and so does commentary."""
    items, unknown = known_items(found)
    added = read_messages(items)
    if added[: len(chat)] == chat:  # An agent returns the whole chat.
        added = added[len(chat) :]
    last: list[Fields] = []
    while _ends_in_reply(added):
        last.insert(0, fields_of(added.pop()))
    added += filter(is_commentary, last)
    answers = [one for one in last if not is_commentary(one)]
    said = PART_SEPARATOR.join(filter(None, (read_reply({"choices": [{"message": one}]}) for one in answers)))
    if not said:
        if any(message.get("tool_calls") or message.get("function_call") for message in last):
            raise OnlyCallsError("The logged reply only calls tools, so it has no text to trace.")
        if len(added) == 1 and not last and fields_of(added[0]).get("role") != "tool":
            return chat, str(read_reply({"choices": [{"message": added[0]}]}))
        raise ConceptXError(
            "The logged reply has no answer: it is empty, or holds only reasoning, commentary, media or tool results."
        )
    parts = [part for one in answers if isinstance(one.get("content"), list) for part in map(fields_of, one["content"])]
    unknown += [part for part in parts if part and not name_in(part, "text", "refusal")]
    return with_parts(chat, unknown) + added, said
