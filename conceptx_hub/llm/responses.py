"""A model's answer, without its reasoning, and how it ended; and the shapes in which chat APIs answer and fail."""

import re
from typing import Any

CUT, FILTERED, WHOLE = "length", "content_filter", "stop"

# Some templates open the block in the prompt, so a reply may hold only its end. One that was cut never closes.
_THINKING = re.compile(r"\A(?:(?!<think>).)*?</think>|\A\s*<think>(?:(?!</think>).)*\Z", re.DOTALL)
_BLOCK = re.compile(r"<think>(?:(?!<think>).)*?</think>", re.DOTALL)
# gpt-oss writes in channels, of which "final" is the answer. A server that skips special tokens leaves their names.
_CHANNELS = re.compile(r"\s*(?:<\|start\|>)?(?:assistant)?\s*(?:to=\S+?\s*)?<\|channel\|>(?:analysis|commentary|final)")
_FINAL = re.compile(
    r"<\|channel\|>final[^<]*(?:<\|constrain\|>[^<]*)?<\|message\|>(.*?)(?:<\|(?:return|end)\|>|\Z)", re.DOTALL
)
_BARE_FINAL = re.compile(r"\s*(?:assistant)?(?:(?:analysis|commentary).*?assistant|(?<=assistant))final(.*)", re.DOTALL)
_BARE_ANALYSIS = re.compile(r"\s*analysis[A-Z]")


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
    """Remove `<think>` blocks, and all of gpt-oss's channels but the last. A text with neither is returned as it is."""
    if _CHANNELS.match(text) or "<|start|>assistant<|channel|>final" in text:
        return "\n\n".join(_FINAL.findall(text)).strip()
    if final := _BARE_FINAL.match(text):
        return final[1].strip()
    if "think>" not in text:
        return text
    answer = _BLOCK.sub("", _THINKING.sub("", text))
    return answer.strip() if answer != text else text


def opens_thinking(prompt: str) -> bool:
    """Say whether a filled template leaves the model inside a `<think>` block, as DeepSeek-R1's does."""
    return prompt.rstrip().endswith("<think>")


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
    if not isinstance(message, dict) or ending == "error" or choice.get("error"):
        raise NoMessageError
    written = _text_of(message.get("content")) or _text_of(message.get("refusal"))
    answer = "" if ending == CUT and _is_bare_analysis(written) else without_thinking(written).strip()
    if ending == FILTERED or not (message or ending == CUT):
        return Response(answer, FILTERED)
    if not answer and (ending == CUT or written.strip() or _has_reasoning(message)):
        raise OnlyReasoningError
    return Response(answer, CUT if ending == CUT else WHOLE)


def _is_bare_analysis(text: str) -> bool:
    return bool(_BARE_ANALYSIS.match(text)) and not _BARE_FINAL.match(text)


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
    """Unwrap an error, which may be inside a list, under "error", or in a completion's first choice."""
    if isinstance(body, list) and body:
        return _error_in(body[0])
    if not isinstance(body, dict):
        return body
    if body.get("error"):
        return _error_in(body["error"])
    choices = body.get("choices")
    failed = isinstance(choices, list) and choices and isinstance(choices[0], dict) and choices[0].get("error")
    return _error_in(failed) if failed else body


def is_filtered(body: Any) -> bool:
    """Say whether an error is the refusal of a prompt by Azure's filter or OpenRouter's moderation."""
    error = _error_in(body)
    if not isinstance(error, dict):
        return False
    details = error.get("metadata")
    flagged = isinstance(details, dict) and ("reasons" in details or "flagged_input" in details)
    return error.get("code") == FILTERED or (error.get("code") == 403 and flagged)


def is_temporary(body: Any) -> bool:
    """Say whether a body holds an error that may pass. OpenRouter sends its providers' errors with status 200."""
    error = _error_in(body)
    return isinstance(error, dict) and bool(re.fullmatch(r"408|409|429|5\d\d", str(error.get("code"))))


def error_message(body: Any) -> str | None:
    """Return what an error's body says."""
    error = _error_in(body)
    if isinstance(error, dict):
        error = error.get("message") or error.get("detail") or error.get("msg")
        return error_message(error) if error else None
    return error if isinstance(error, str) else None
