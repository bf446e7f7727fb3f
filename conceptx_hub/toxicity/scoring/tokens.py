"""Cut a text into windows of tokens for the model, and into words for people."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex
from tokenizers import Tokenizer

# A text past the pair's window is read in much shorter pieces, so that calm text cannot drown one bad sentence.
LONG_TEXT_WINDOW = 96
LONG_TEXT_STRIDE = 64

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_LETTERS = rf"[[\w$@]--[{_UNSPACED}\ufe0f\u200d]]+"
# Words keep the symbols that disguise them (id!ot, f**l), and an emoji is a word.
_WORD = regex.compile(
    rf"(?V1){_LETTERS}(?:(?:['\u2019-]|[*!#%]+){_LETTERS})*|[{_UNSPACED}]+|(?=\p{{Extended_Pictographic}})\X"
)


def word_spans(text: str) -> list[tuple[int, int]]:
    """Return each word's start and end, in code points."""
    return [match.span() for match in _WORD.finditer(text)]


@dataclass(frozen=True)
class Encoded:
    """One text's tokens. Window `i` holds the tokens from `starts[i]` on, between two special tokens."""

    windows: list[list[int]]
    starts: list[int]
    offsets: np.ndarray  # [tokens, 2], in code points


def long_text_window(window: int) -> int:
    """Return how many of a long text's tokens are read at once, leaving room for the two special tokens."""
    return min(LONG_TEXT_WINDOW, window - 2)


def _window_starts(tokens: int, size: int) -> list[int]:
    return [*range(0, tokens - size, min(LONG_TEXT_STRIDE, size * 2 // 3)), tokens - size]


def encode(tokenizer: Tokenizer, texts: Sequence[str], window: int) -> list[Encoded]:
    """Tokenize texts whole, giving overlapping windows to those longer than `window`."""
    encoded = []
    # Not `encode_batch`, which takes every core, whatever number of threads the back end was given.
    for encoding in map(tokenizer.encode, texts):
        first, *body, last = encoding.ids
        if len(body) + 2 <= window:
            size, starts = len(body), [0]
        else:
            size = long_text_window(window)
            starts = _window_starts(len(body), size)
        windows = [[first, *body[start : start + size], last] for start in starts]
        encoded.append(Encoded(windows, starts, np.array(encoding.offsets[1:-1], dtype=int).reshape(-1, 2)))
    return encoded


def sum_by_word(token_scores: np.ndarray, offsets: np.ndarray, spans: Sequence[tuple[int, int]]) -> np.ndarray:
    """Add [outputs, tokens] scores into the word that each token touches: [words, outputs]."""
    totals = np.zeros((len(spans), len(token_scores)))
    if spans:
        starts, ends = np.array(spans).T
        word = np.minimum(np.searchsorted(ends, offsets[:, 0], side="right"), len(spans) - 1)
        touches = (starts[word] < offsets[:, 1]) & (offsets[:, 0] < ends[word])
        np.add.at(totals, word[touches], token_scores.T[touches])
    return totals
