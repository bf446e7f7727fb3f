"""Read what a visitor pastes: a chat as JSON, a chat as lines that name their speakers, or passages."""

import re
from typing import Any, NamedTuple

import pyjson5

from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.messages import ROLES
from conceptx_hub.prompts.tracing.logs import chat_of

# Retrieved passages may be JSON too, or begin with "[1]".
_JSON_CHAT = re.compile(r"""\s*(\[\s*)?\{.*?["']?\b(role|messages)["']?\s*:""", re.DOTALL)
_SPEAKERS = {role: role for role in ROLES} | {"human": "user", "ai": "assistant"}
_SPEAKER = re.compile(rf"^[ \t]*({'|'.join(_SPEAKERS)})[ \t]*:", re.IGNORECASE | re.MULTILINE | re.ASCII)


class Pasted(NamedTuple):
    messages: Any
    response: str | None = None  # A reply that a log keeps apart from its messages.
    passages: bool = False


def read_pasted(text: str, question: str | None) -> Pasted:
    """Return the chat, with the `question` as its last words."""
    asked = [{"role": "user", "content": question}] if question else []
    if _JSON_CHAT.match(text):
        messages, response = chat_of(_parsed(text))
        if asked and isinstance(messages, list):
            return Pasted([*messages, *([{"role": "assistant", "content": response}] if response else []), *asked])
        return Pasted(messages, response)
    before, *turns = _SPEAKER.split(text)
    if turns and not before.strip():
        spoken = zip(turns[::2], turns[1::2], strict=True)
        return Pasted([{"role": _SPEAKERS[name.lower()], "content": said.strip()} for name, said in spoken] + asked)
    content = f"{text.strip()}\n\nQuestion: {question}" if question else text.strip()
    return Pasted([{"role": "user", "content": content}], passages=True)


def _parsed(text: str) -> Any:
    try:
        return pyjson5.decode(text)
    except pyjson5.Json5Exception as error:
        problem = re.sub(r"\bb'(\w+)'", r"\1", str(error.message))  # pyjson5 writes "Unclosed b'array'".
        raise ConceptXError(f"The chat looks like JSON, but is not one whole value. {problem}.") from None
