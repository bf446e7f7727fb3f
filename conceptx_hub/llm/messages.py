"""Chats in OpenAI's format, and the plain turns that a model without tools or images can read."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from conceptx_hub.errors import ConceptXError

Message = Mapping[str, Any]
Chat = Sequence[Message]

ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
PART_SEPARATOR = "\n\n"


class Turn(NamedTuple):
    role: str
    text: str


def checked_chat(messages: Any) -> list[dict[str, Any]]:
    """Return the messages as dictionaries, or name the first thing that is not in OpenAI's format."""
    if not isinstance(messages, list | tuple) or not messages:
        raise ConceptXError('messages must be a list such as [{"role": "user", "content": "Hello"}].')
    chat = []
    for number, given in enumerate(messages):
        # The openai client returns a model's own turns as pydantic objects, which people append as they are.
        message = given.model_dump(exclude_none=True) if hasattr(given, "model_dump") else given
        if not isinstance(message, Mapping) or "role" not in message:
            raise ConceptXError(f'messages[{number}] must be an object with a "role" and a "content".')
        role = str(message["role"]).strip().lower()
        if role not in ROLES:
            raise ConceptXError(f"messages[{number}] has the role {role[:40]!r}; the roles are {', '.join(ROLES)}.")
        if not _is_content(message.get("content")):
            raise ConceptXError(
                f'The content of messages[{number}] must be text, or a list of parts such as {{"type": "text", '
                '"text": "Hello"}. Write a tool\'s result with json.dumps.'
            )
        if "content" not in message and not _calls(message) and not message.get("refusal"):
            raise ConceptXError(f'messages[{number}] has no "content".')
        if not all(isinstance(call, Mapping) for call in _calls(message)):
            raise ConceptXError(f"The tool_calls of messages[{number}] must be a list of objects.")
        chat.append({**message, "role": role})
    return chat


def _is_content(content: Any) -> bool:
    if isinstance(content, list):
        return all(
            isinstance(part, Mapping)
            and ("type" in part or "text" in part)
            and isinstance(part.get("text"), str | None)
            for part in content
        )
    return isinstance(content, str | None)


def texts_of(message: Message) -> dict[int | None, str]:
    """Return a message's texts by the index of their part, which is None for plain content."""
    content = message.get("content")
    if isinstance(content, list):
        return {index: part["text"] for index, part in enumerate(content) if part.get("text") is not None}
    return {None: content} if content else {}


def _calls(message: Message) -> list[Any]:
    calls = message.get("tool_calls") or message.get("function_call") or []
    return calls if isinstance(calls, list) else [calls]


def as_turn(message: Message) -> Turn:
    """Join a message's texts, then write out its tool calls."""
    calls = [json.dumps(call.get("function", call), ensure_ascii=False, default=str) for call in _calls(message)]
    return Turn(ROLES[message["role"]], PART_SEPARATOR.join([*texts_of(message).values(), *calls]))


def alternating(turns: Sequence[Turn], *, system: bool) -> list[Turn]:
    """Rewrite for a strict template: the user and the assistant take turns, after a system prompt if `system`."""
    merged: list[Turn] = []
    for role, text in turns:
        opening = all(turn.role == "system" for turn in merged)
        if role != "assistant" and not (role == "system" and system and opening):
            role = "user"
        if role == "assistant" and opening:
            merged.append(Turn("user", ""))
        if merged and merged[-1].role == role:
            text = PART_SEPARATOR.join(filter(None, [merged.pop().text, text]))
        merged.append(Turn(role, text))
    return merged


def transcript(turns: Sequence[Turn]) -> str:
    """Write a chat as one prompt."""
    return "".join(f"{role.capitalize()}: {text}\n\n" for role, text in turns if text) + "Assistant:"
