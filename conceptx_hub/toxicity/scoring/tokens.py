"""Cut a text into windows of tokens, and add their scores up by word."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from tokenizers import Tokenizer

from conceptx_hub.toxicity.scoring.windows import (
    Part,
    long_text_window,
    sentence_edges,
    sentence_windows,
    sliding_windows,
)

Tokenize = Callable[[Tokenizer, str], tuple[list[int], np.ndarray]]


@dataclass(frozen=True)
class Encoded:
    """One text's tokens, and the parts of them that the model reads."""

    ids: list[int]  # With a special token at each end, which `offsets` and `parts` do not count.
    offsets: np.ndarray  # [tokens, 2], in code points
    parts: list[Part]
    sentences: list[int]  # Their edges, for a long text that is read by sentence; otherwise empty.

    def ids_of(self, part: Part) -> list[int]:
        return [self.ids[0], *self.ids[part[0] + 1 : part[1] + 1], self.ids[-1]]

    @property
    def windows(self) -> list[list[int]]:
        return list(map(self.ids_of, self.parts))


def tokens_of(tokenizer: Tokenizer, text: str) -> tuple[list[int], np.ndarray]:
    """Return a text's ids and offsets, as `Encoded` holds them."""
    # Not `encode_batch`, which takes every core, whatever number of threads the back end was given.
    encoding = tokenizer.encode(text)
    return encoding.ids, np.fromiter(chain.from_iterable(encoding.offsets[1:-1]), int).reshape(-1, 2)


def encode(
    tokenizer: Tokenizer,
    texts: Sequence[str],
    window: int,
    *,
    by_sentence: bool = False,
    tokenize: Tokenize = tokens_of,
) -> list[Encoded]:
    """Tokenize texts whole. Those longer than `window` get shorter windows, which may keep to sentences."""
    encoded, size = [], long_text_window(window)
    for text in texts:
        ids, offsets = tokenize(tokenizer, text)
        tokens = len(offsets)
        sentences = sentence_edges(text, offsets) if by_sentence and tokens > size else []
        if tokens + 2 <= window:
            parts = [(0, tokens)]
        else:
            parts = sentence_windows(sentences, size) if sentences else sliding_windows(0, tokens, size)
        encoded.append(Encoded(ids, offsets, parts, sentences))
    return encoded


def sum_by_word(token_scores: np.ndarray, offsets: np.ndarray, spans: Sequence[tuple[int, int]]) -> np.ndarray:
    """Add [outputs, tokens] scores into the word that each token touches: [words, outputs]."""
    totals = np.zeros((len(spans), len(token_scores)))
    if spans:
        starts, ends = np.fromiter(chain.from_iterable(spans), int).reshape(-1, 2).T
        # RoBERTa trims a token's leading space, which leaves no span to the words that stand for one symbol.
        first = np.minimum(offsets[:, 0], offsets[:, 1] - 1)
        word = np.minimum(np.searchsorted(ends, first, side="right"), len(spans) - 1)
        touches = (starts[word] < offsets[:, 1]) & (first < ends[word])
        np.add.at(totals, word[touches], token_scores.T[touches])
    return totals
