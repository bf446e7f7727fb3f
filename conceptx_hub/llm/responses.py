"""A model's answer, without its reasoning, and how it ended; and the shapes in which chat APIs answer and fail."""

import re
from typing import Any

CUT, FILTERED, WHOLE = "length", "content_filter", "stop"

# Some templates open the block in the prompt, so a reply may hold only its end. One that was cut never closes.
_THINKING = re.compile(r"\A(?:(?!<think>).)*?</think>|\A\s*<think>(?:(?!</think>).)*\Z", re.DOTALL)
_BLOCK = re.compile(r"<think>(?:(?!<think>).)*?</think>", re.DOTALL)


class Response(str):
    """Text that also tells its `ending`: WHOLE, CUT at the token limit, or FILTERED."""

    ending: str

    def __new__(cls, text: str, ending: str = WHOLE) -> "Response":
        response = super().__new__(cls, text)
        response.ending = ending
        return response


def ending_of(response: str) -> str | None:
    """Return how a response ended, or None if its model did not say."""
    return response.ending if isinstance(response, Response) else None


def without_thinking(text: str) -> str:
    """Remove `<think>` blocks. A text that has none is returned as it is."""
    if "think>" not in text:
        return text
    answer = _BLOCK.sub("", _THINKING.sub("", text))
    return answer.strip() if answer != text else text


def no_answer(max_new_tokens: int, remedy: str = "") -> str:
    """Word the failure of a model that only reasoned."""
    return (
        f"returned no text, as a reasoning model does when it spends its {max_new_tokens:,} tokens on thinking. "
        f"Raise max_new_tokens (--max-new-tokens) to a few thousand{remedy}"
    )


class NoMessageError(Exception):
    """The body is not a chat completion."""


class OnlyReasoningError(Exception):
    """The model thought, and never answered."""


def read_reply(body: Any) -> Response:
    """Return the answer in a chat completion. One that was filtered is empty."""
    if is_filtered(body):
        return Response("", FILTERED)
    choices = body.get("choices") if isinstance(body, dict) else None
    if choices == [] and not body.get("error"):
        return Response("", FILTERED)
    if not isinstance(choices, list) or not choices or not isinstance(choice := choices[0], dict):
        raise NoMessageError
    ending, message = choice.get("finish_reason"), choice.get("message") or {}
    if not isinstance(message, dict) or ending == "error":
        raise NoMessageError
    written = _text_of(message.get("content")) or _text_of(message.get("refusal"))
    answer = without_thinking(written).strip()
    if ending == FILTERED or not (message or ending == CUT):
        return Response(answer, FILTERED)
    if not answer and (ending == CUT or written.strip() or _has_reasoning(message)):
        raise OnlyReasoningError
    return Response(answer, CUT if ending == CUT else WHOLE)


def _text_of(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list):
        raise NoMessageError
    return "".join(map(_text_of_part, content))


def _text_of_part(part: Any) -> str:
    if not isinstance(part, dict):
        return _text_of(part)
    return "" if _is_thought(part) else _text_of(part.get("text") or part.get("refusal"))


def _is_thought(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in ("thinking", "reasoning", "reasoning_text")


def _has_reasoning(message: dict[str, Any]) -> bool:
    parts = message["content"] if isinstance(message.get("content"), list) else []
    return bool(message.get("reasoning_content") or message.get("reasoning")) or any(map(_is_thought, parts))


def _error_in(body: Any) -> Any:
    """Unwrap an error, which may be inside a list, under "error", or both."""
    if isinstance(body, list) and body:
        return _error_in(body[0])
    return _error_in(body["error"]) if isinstance(body, dict) and body.get("error") else body


def is_filtered(body: Any) -> bool:
    """Say whether an error is Azure's refusal of a prompt."""
    error = _error_in(body)
    return isinstance(error, dict) and error.get("code") == FILTERED


def error_message(body: Any) -> str | None:
    """Return what an error's body says."""
    error = _error_in(body)
    if isinstance(error, dict):
        error = error.get("message") or error.get("detail") or error.get("msg")
        return error_message(error) if error else None
    return error if isinstance(error, str) else None
