"""A model's answer, without its reasoning, and how it ended."""

import re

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
