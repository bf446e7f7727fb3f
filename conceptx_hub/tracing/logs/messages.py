"""Any maker's messages, in OpenAI's chat format."""

from collections.abc import Iterator, Sequence
from typing import Any

from conceptx_hub.llm.messages import PART_SEPARATOR
from conceptx_hub.tracing.logs.endings import before_closing
from conceptx_hub.tracing.logs.pieces import Call, Piece, Result, parts_of, text, unread
from conceptx_hub.tracing.logs.shapes import anthropic, evaluation_rows, langchain, ollama, responses_api, spans, vercel
from conceptx_hub.tracing.logs.values import Fields, adapted, items_of, name_in, plain, type_of

_MESSAGE_ADAPTERS = (langchain.message, vercel.message, ollama.message, evaluation_rows.message)
_PART_ADAPTERS = (anthropic.part, vercel.part, langchain.part, spans.part, responses_api.part)
_REASONING = {"thinking", "redacted_thinking", "reasoning", "redacted-reasoning", "reasoning_text", "reasoning_content"}


def is_message(value: Any) -> bool:
    if not isinstance(value := plain(value), dict) or "messages" in value:
        return False
    return "role" in value or responses_api.is_item(value) or langchain.message(value) is not None


def known_items(items: Sequence[Any]) -> tuple[list[Any], list[Fields]]:
    """Return the messages, and a part that names each item among them that cannot be read."""
    kept = [one for one in map(plain, items) if not _is_unknown(one)]
    if not any(map(is_message, kept)):
        return list(map(plain, items)), []
    return kept, [unread(type_of(one) or "item_reference") for one in map(plain, items) if _is_unknown(one)]


def _is_unknown(item: Any) -> bool:
    """What has words of its own is rather a message that lacks its role, which is refused."""
    if not isinstance(item, dict) or name_in(item, "content") or isinstance(item.get("text"), str):
        return False
    is_reference = "id" in item and item.keys() <= {"id", "type"} and not type_of(item)
    return is_reference or responses_api.is_opaque(item) or bool(type_of(item) and not is_message(item))


def with_parts(chat: list[Any], parts: list[Fields]) -> list[Any]:
    """Put parts at the start of the user's last message before any thanks, or in a new one."""
    if not parts:
        return chat
    users = [at for at, one in enumerate(before_closing(chat)) if isinstance(one, dict) and one.get("role") == "user"]
    if not users:
        return [{"role": "user", "content": parts}, *chat]
    last = users[-1]
    return [*chat[:last], chat[last] | {"content": parts + parts_of(chat[last].get("content"))}, *chat[last + 1 :]]


def read_messages(messages: Any) -> Any:
    """Return a list of messages in OpenAI's format. What is in that format already, or in no known one, is kept."""
    if not isinstance(messages, list | tuple):
        return messages
    chat: list[Any] = []
    items, unknown = known_items(messages)
    readings = [(message, _read(message)) for message in items]
    last = len(before_closing([_spoken(*read) if read else message for message, read in readings]))
    for number, (message, read) in enumerate(readings, 1):
        if read is None:
            chat.append(message)
        elif responses_api.is_item(message):
            _add_item(chat, read[1])
        else:
            head, pieces = read
            results = [piece for piece in pieces if isinstance(piece, Result)]
            if results and head["role"] != "assistant" and len(results) == len(pieces):
                chat += map(_tool_message, results)
            elif head["role"] == "assistant" and number == last and (results or any(map(_is_given, pieces))):
                chat += _steps(pieces)
            else:
                chat.append(_message(head, pieces))
                _forget_calls(chat, [one.id for one in results])
    return with_parts(_linked(chat), unknown)


def _read(given: Any) -> tuple[Fields, list[Piece]] | None:
    """Return a message's other fields and its pieces, or None if it needs no change."""
    if not isinstance(given, dict):
        return None
    if responses_api.is_item(given):
        return {"role": "assistant"}, _pieces([given])
    message = adapted(given, *_MESSAGE_ADAPTERS) or given
    if "role" not in message or not isinstance(content := message.get("content"), list):
        return None
    pieces = _pieces(content)
    cited = any(isinstance(part, dict) and part.get("citations") for part in pieces) and message["role"] == "assistant"
    if message is given and pieces == content and not cited and all(isinstance(one, dict) for one in pieces):
        return None
    if not all(isinstance(piece, dict | Call | Result) for piece in pieces):
        return None
    head = {name: message[name] for name in ("role", "name", "tool_call_id", "tool_calls") if message.get(name)}
    head |= {"phase": message["phase"]} if responses_api.is_commentary(message) else {}
    return head | {"role": str(message["role"]).strip().lower()}, _sentences_rejoined(pieces) if cited else pieces


def _pieces(content: list[Any]) -> list[Any]:
    pieces: list[Any] = []
    for part in map(plain, content):
        if type_of(part) not in _REASONING:
            found = adapted(part, *_PART_ADAPTERS)
            pieces += [part] if found is None else found
    return pieces


def _sentences_rejoined(pieces: list[Any]) -> list[Piece]:
    """Anthropic cuts a reply into blocks at each citation, even within a sentence."""
    joined: list[Any] = []
    for piece in pieces:
        if _is_text(piece):
            piece = text((joined.pop()["text"] if joined and _is_text(joined[-1]) else "") + piece["text"])
        joined.append(piece)
    return joined


def _is_text(piece: Any) -> bool:
    return type_of(piece) == "text" and isinstance(piece.get("text"), str) and "origin" not in piece


def _is_given(piece: Any) -> bool:
    return isinstance(piece, dict) and "origin" in piece


def _content(parts: list[Any]) -> Any:
    return parts[0]["text"] if len(parts) == 1 and _is_text(parts[0]) else parts or ""


def _result_parts(result: Result) -> list[Fields]:
    """Whatever in a result is not a part is read as JSON."""
    parts = [part if type_of(part) else text(part) for part in map(plain, parts_of(result.content))]
    if isinstance(result.content, dict) and type_of(result.content) != "document":
        parts = [text(result.content)]
    return [piece if isinstance(piece, dict) else text(piece) for piece in _pieces(parts)]


def _tool_message(result: Result) -> Fields:
    return {"role": "tool", "content": _content(_result_parts(result))} | (
        {"tool_call_id": result.id} if result.id else {}
    )


def _message(head: Fields, pieces: list[Piece]) -> Fields:
    parts: list[Fields] = []
    calls: list[Call] = []
    for piece in pieces:
        if isinstance(piece, Result):
            parts += [{"origin": "tool"} | part if "text" in part else part for part in _result_parts(piece)]
        elif not isinstance(piece, Call):
            parts.append(piece)
        elif piece.id is None or all(piece.id != call.id for call in calls):  # LangChain may list a call twice.
            calls.append(piece)
    return head | {"content": _content(parts)} | ({"tool_calls": [call.to_dict() for call in calls]} if calls else {})


def _spoken(head: Fields, pieces: list[Piece]) -> Fields:
    return _message(head, [piece for piece in pieces if not isinstance(piece, Call)])


def _steps(pieces: list[Piece]) -> Iterator[Fields]:
    """Part the last message from its tools and documents, since they are sources and it is the reply."""
    if given := list(filter(_is_given, pieces)):
        yield _message({"role": "user"}, given)
    if calls := [piece for piece in pieces if isinstance(piece, Call)]:
        yield _message({"role": "assistant"}, [*calls])
    yield from (_tool_message(piece) for piece in pieces if isinstance(piece, Result))
    parts = [piece for piece in pieces if isinstance(piece, dict) and not _is_given(piece)]
    said = PART_SEPARATOR.join(part["text"] for part in parts if _is_text(part))
    yield _message({"role": "assistant"}, [*parts_of(said), *(part for part in parts if not _is_text(part))])


def _add_item(chat: list[Any], pieces: list[Piece]) -> None:
    """The Responses API lists calls one by one, which a chat has together in the assistant's message."""
    for piece in pieces:
        if isinstance(piece, Result):
            chat.append(_tool_message(piece))
        elif _is_given(piece):
            chat.append(_message({"role": "user"}, [piece]))
        elif isinstance(piece, Call):
            joins = chat and isinstance(chat[-1], dict) and chat[-1].get("role") == "assistant"
            message = chat.pop() if joins else {"role": "assistant", "content": ""}
            chat.append(message | {"tool_calls": [*items_of(message.get("tool_calls")), piece.to_dict()]})


def _calls_of(message: Any) -> list[Fields]:
    calls = items_of(message.get("tool_calls")) if isinstance(message, dict) else []
    return calls if all(isinstance(call, dict) for call in calls) else []


def _forget_calls(chat: list[Any], answered: list[Any]) -> None:
    """An API refuses a call that no tool message answers."""
    for number in range(max(len(chat) - 2, 0), len(chat)):
        calls = _calls_of(chat[number])
        if (kept := [call for call in calls if call.get("id") not in answered]) != calls:
            rest = {name: value for name, value in chat[number].items() if name != "tool_calls"}
            chat[number] = {"content": ""} | rest | ({"tool_calls": kept} if kept else {})


def _linked(chat: list[Any]) -> list[Any]:
    """Name the calls that have no id, as Ollama's and Ragas's, and give the names to the next tool messages."""
    linked, waiting = [], []
    for number, message in enumerate(chat):
        if any(call.get("id", "") is None for call in _calls_of(message)):
            calls = [
                call | {"id": call.get("id") or f"call_{number}_{at}"} for at, call in enumerate(_calls_of(message))
            ]
            message, waiting = message | {"tool_calls": calls}, [call["id"] for call in calls]
        elif (
            waiting and isinstance(message, dict) and message.get("role") == "tool" and not message.get("tool_call_id")
        ):
            message = message | {"tool_call_id": waiting.pop(0)}
        linked.append(message)
    return linked
