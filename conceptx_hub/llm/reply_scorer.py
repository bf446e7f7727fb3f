"""How likely a local model finds a given reply to a chat."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from conceptx_hub.llm.chat_template import EncodedChat, encode_text, encode_turns
from conceptx_hub.llm.likelihood import LlamaReader, OnTokens, TransformersReader
from conceptx_hub.llm.messages import Turn


@dataclass(frozen=True)
class Reply:
    """A reply's token ids, and where in its text each one ends."""

    ids: list[int]
    ends: list[int]

    def tokens_of(self, start: int, end: int) -> slice:
        """Return the tokens that spell these characters."""
        last = min(bisect_right(self.ends, end - 1), len(self.ends) - 1)
        # A rare character is several tokens, which all end together.
        return slice(min(bisect_right(self.ends, start), last), bisect_right(self.ends, self.ends[last]))


class ReplyScorer:
    """Teacher-forces a reply: one forward pass for each chat, and no generation."""

    def __init__(
        self, reader: LlamaReader | TransformersReader, tokenizer: Any, check_length: Callable[[str, int, int], None]
    ) -> None:
        self._reader, self._tokenizer, self._check_length = reader, tokenizer, check_length

    def encode(self, reply: str) -> Reply:
        # Without a template, the reply follows "Assistant:" and a space.
        space = "" if self._tokenizer.chat_template else " "
        ids, ends = encode_text(self._tokenizer, space + reply)
        return Reply(ids, [end - len(space) for end in ends])

    def count_tokens(self, chat: Sequence[Turn]) -> int:
        return len(self._prompt(chat).ids)

    def check_fit(self, chat: Sequence[Turn], reply: list[int]) -> None:
        """Refuse a chat and reply that are longer than the model's context."""
        self._check_length("chat", self.count_tokens(chat), len(reply))

    def score(
        self, chats: Sequence[Sequence[Turn]], reply: list[int], scored: int, on_tokens: OnTokens = int
    ) -> np.ndarray:
        """Return the log-probabilities [chats, scored] of the reply's last `scored` tokens."""
        prompts = [self._prompt(chat).ids for chat in chats]
        self._check_length("chat", max(map(len, prompts)), len(reply))
        return self._reader.score([prompt + reply for prompt in prompts], scored, on_tokens).double().numpy()

    def read(
        self, chat: Sequence[Turn], reply: list[int], spans: Sequence[tuple[int, int, int]], on_tokens: OnTokens = int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the reply's log-probabilities [tokens], and its attention [tokens, spans] to (turn, start, end)."""
        prompt = self._prompt(chat)
        self._check_length("chat", len(prompt.ids), len(reply))
        groups = torch.full((len(prompt.ids) + len(reply),), len(spans))
        for index, (first, last) in enumerate(prompt.tokens_of(spans)):
            groups[first:last] = index
        found, attention = self._reader.read(prompt.ids + reply, len(reply), groups, len(spans), on_tokens)
        return found.double().numpy(), attention.numpy()

    def _prompt(self, chat: Sequence[Turn]) -> EncodedChat:
        return encode_turns(self._tokenizer, chat, skip_thinking=True)
