"""The records within a logged value, which may be a page, a trace or an export, and each one's chat and reply."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from conceptx_hub.errors import ConceptXError
from conceptx_hub.tracing.logs.messages import is_message, read_messages
from conceptx_hub.tracing.logs.replies import OnlyCallsError, with_reply
from conceptx_hub.tracing.logs.requests import read_request, request_in
from conceptx_hub.tracing.logs.shapes import batches, langchain, langfuse, spans
from conceptx_hub.tracing.logs.values import Fields, adapted, plain


class LoggedChat(NamedTuple):
    """With no `response`, the reply is the last of the messages if that is the assistant's, or the log has none."""

    messages: list[dict[str, Any]]
    response: str | None = None
    id: str | int | None = None
    statement: str | None = None


def read_chat(record: Any) -> LoggedChat:
    """Read a record of any shape that docs/tracing.md lists. The messages are in OpenAI's format."""
    try:
        record = _only_chat_in(record)
        if not isinstance(record, dict):
            return LoggedChat(_listed(read_messages(record)))
        exchange = _by_its_maker(record, batches.exchange, spans.exchange, langfuse.exchange) or record
        if "request" in exchange and not exchange["request"] and calls_llm(record):
            raise ConceptXError("This call's prompt was not recorded. Turn on the tracer's capture of message content.")
        request = request_in(exchange)
        messages, response = with_reply(request | exchange, _listed(read_request(request)))
        return LoggedChat(messages, response, _id_of(record), record.get("statement") or None)
    except RecursionError:
        raise ConceptXError("The record is too deeply nested.") from None


def records_in(value: Any) -> Iterator[Any]:
    value = plain(value)
    inner = _by_its_maker(value, spans.contents, langchain.contents, langfuse.contents, batches.contents)
    if inner is None:
        yield value
    for one in inner or ():
        yield from records_in(one)


def calls_llm(record: Any) -> bool | None:
    """Say whether a span, a run or an observation is a call to an LLM. Return None for any other record."""
    return _by_its_maker(record, langchain.calls_llm, spans.calls_llm, langfuse.calls_llm)


def _by_its_maker(record: Any, *adapters: Callable[[Fields], Any]) -> Any:
    """A record with `messages` is a chat, whatever else it holds."""
    return None if isinstance(record, dict) and "messages" in record else adapted(record, *adapters)


def only_calls_tools(record: Any) -> bool:
    try:
        read_chat(record)
    except ConceptXError as error:  # Any other fault is told in the chat's own place.
        return isinstance(error, OnlyCallsError)
    return False


def _only_chat_in(value: Any) -> Any:
    """Open an export, or the lines of a short log, as `read_log` would."""
    found = list(records_in(value))
    if isinstance(value, list) and not any(map(is_message, value)):
        lines = list(batches.joined(record for line in value for record in records_in(line)))
        found = lines if lines != value or any(calls_llm(line) is not None for line in lines) else found
    records = [record for record in found if calls_llm(record) is not False]
    if not records:
        raise ConceptXError("This holds no call to an LLM, only other steps of a trace.")
    if len(records) > 1:
        records = [one for one in records if not (calls_llm(one) and only_calls_tools(one))] or records[-1:]
    if len(records) > 1:
        raise ConceptXError(f"This holds {len(records):,} chats. Give one of them, or read it as a log.")
    return records[0]


def _listed(messages: Any) -> list[Any]:
    if not isinstance(messages, list):
        raise ConceptXError('messages must be a list such as [{"role": "user", "content": "Hello"}].')
    return messages


def _id_of(record: Fields) -> str | int | None:
    names = (record.get("id"), record.get("custom_id"), spans.id_of(record))
    return next((name for name in names if isinstance(name, str | int)), None)
