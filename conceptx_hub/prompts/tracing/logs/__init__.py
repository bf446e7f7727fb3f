"""Logged chats in a JSON or JSON Lines file."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from conceptx_hub.data.formats.json_values import json_values
from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.responses import NoMessageError, OnlyReasoningError, read_reply

REPLY_FIELDS = ("response", "reply", "completion", "output", "answer")
_WRAPPERS = ("request", "body")


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and "role" in value and "messages" not in value


def read_log(path: str | Path, *, requests: str | Path | None = None) -> Iterator[Any]:
    """Yield each chat's record. A file of bare messages is one chat."""
    values = json_values(path, open_arrays=False)
    for value in values:
        if _is_message(value):
            yield list(chain([value], values))
        elif isinstance(value, list) and not any(map(_is_message, value)):
            yield from value
        else:
            yield value


def chat_of(record: Any) -> tuple[Any, str | None]:
    """Return a record's messages, and its reply if that is kept apart from them."""
    if not isinstance(record, dict):
        return record, None
    request: dict[str, Any] = next((record[name] for name in _WRAPPERS if isinstance(record.get(name), dict)), {})
    request = record if "messages" in record else request
    if "messages" not in request:
        raise ConceptXError(f'There is no "messages" among the fields {", ".join(map(repr, list(record)[:12]))}.')
    if request.get("system"):
        raise ConceptXError('"system" stands outside "messages"; make it their first, with the role "system".')
    messages = request["messages"]
    if isinstance(messages, str):
        # As a log that passed through a table holds them.
        with suppress(ValueError, RecursionError):
            messages = json.loads(messages)
    name = next((name for name in REPLY_FIELDS if record.get(name) is not None), None)
    if name is None:
        return messages, _reply_in(record, "choices") if "choices" in record else None
    return messages, _reply_in(record[name], name)


def _reply_in(value: Any, field: str) -> str:
    """Read text, a message or a whole chat completion."""
    if isinstance(value, str):
        return value
    try:
        return read_reply({"choices": [{"message": value}]} if _is_message(value) else value)
    except OnlyReasoningError:
        raise ConceptXError("The logged reply holds reasoning and no answer.") from None
    except NoMessageError:
        raise ConceptXError(f'"{field}" must be text, a message or a chat completion.') from None


class LoggedChat(NamedTuple):
    messages: list[dict[str, Any]]
    response: str | None = None
    id: str | int | None = None
    statement: str | None = None


def read_messages(messages: Any) -> Any:
    return messages


def read_chat(record: Any) -> LoggedChat:
    fields = record if isinstance(record, dict) else {}
    name = fields["id"] if isinstance(fields.get("id"), str | int) else None
    return LoggedChat(*chat_of(record), name, fields.get("statement") or None)
