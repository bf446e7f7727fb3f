"""Noticing that a server read only part of a prompt, as Ollama does, with no error, when its context is too small."""

import re
import uuid
from collections.abc import Callable
from typing import Any

from conceptx_hub.llm.messages import Chat, Message, texts_of
from conceptx_hub.llm.responses import without_thinking

SMALLEST_CONTEXT = 256
_USUAL_CONTEXT_STEP = 1024
_KANA, _HAN = "\u3040-\u30ff", "\u3400-\u9fff"
# A token holds at most one word, or about four Chinese characters. It can hold a whole phrase of kana.
_TOKEN = re.compile(rf'[{_HAN}][{_HAN}{_KANA}]{{0,3}}|[^\W{_KANA}][^\s,:;"=/{_HAN}]*')


def fewest_tokens(chat: Chat) -> int:
    """Return a count that any tokenizer exceeds. Templates may leave out earlier reasoning."""
    texts = (without_thinking(text) for message in chat for text in texts_of(message).values())
    return sum(len(_TOKEN.findall(text)) for text in texts) * 9 // 10


def tokens_read(body: Any) -> int:
    """Return how many tokens of the prompt a completion reports, or 0 if it does not say."""
    usage = body.get("usage") if isinstance(body, dict) else None
    if not isinstance(usage, dict):
        return 0
    # Gateways to Anthropic count cached tokens apart.
    counts = map(usage.get, ("prompt_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"))
    return sum(count for count in counts if isinstance(count, int))


class TruncationCheck:
    """Doubts a count that is too low, or that sits at a usual context size, and settles it with a second request.

    That request is a little longer, and new from its first word, since some servers do not count what they had cached.
    """

    def __init__(self, count_tokens: Callable[[Chat], int]) -> None:
        self._count_tokens = count_tokens
        self._known_to_fit = SMALLEST_CONTEXT

    def was_cut(self, chat: Chat, read: int) -> bool:
        fewest = fewest_tokens(chat)
        too_few = 0 < read < fewest and fewest > self._known_to_fit
        # A server keeps a few tokens more or fewer than its context.
        at_a_limit = read > SMALLEST_CONTEXT and (read + 4) % _USUAL_CONTEXT_STEP <= 8
        if not (too_few or at_a_limit):
            return False
        again = self._count_tokens([_padded(one) if at in (0, len(chat) - 1) else one for at, one in enumerate(chat)])
        # A small count that never changes is a server's placeholder.
        cut = read >= SMALLEST_CONTEXT if again == read else 0 < again < fewest
        if again and not cut:
            self._known_to_fit = max(self._known_to_fit, fewest)
        return cut


def _padded(message: Message) -> Message:
    padding, content = f"{uuid.uuid4()}\n", message.get("content") or ""
    padded = [{"type": "text", "text": padding}, *content] if isinstance(content, list) else padding + content
    return {**message, "content": padded}
