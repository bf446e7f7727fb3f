"""The one way from a text to its tokens, so that training, repair, added concepts and scoring read the same."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np
from tokenizers import Tokenizer

from conceptx_hub.toxicity.scoring.tokens import tokens_of, tokens_without_style
from conceptx_hub.toxicity.scoring.windows import (
    Part,
    long_text_window,
    sentence_edges,
    sentence_windows,
    sliding_windows,
)
from conceptx_hub.toxicity.text.excerpts import Excerpt
from conceptx_hub.toxicity.text.markup import Post, as_post


class TextRules(Protocol):
    """How a model reads. A pair's manifest says so, and while it is trained, its recipe."""

    @property
    def undisguise(self) -> bool: ...
    @property
    def ignore_style(self) -> bool: ...
    @property
    def window(self) -> int: ...
    @property
    def languages(self) -> list[str]: ...


def english_only(rules: TextRules) -> bool:
    """Say whether accents, and words of look-alike letters, can be taken for disguises."""
    return rules.languages == ["en"]


@dataclass(frozen=True)
class Encoded:
    """One text as it reads, its tokens, and the parts of them that the model reads."""

    text: Excerpt
    ids: list[int]  # With a special token at each end, which `offsets` and `parts` do not count.
    offsets: np.ndarray  # [tokens, 2], in code points
    parts: list[Part]
    sentences: list[int]  # Their edges, for a long text that is read by sentence; otherwise empty.
    unseen: bool = False  # It is what HTML keeps out of sight.

    def ids_of(self, part: Part) -> list[int]:
        return [self.ids[0], *self.ids[part[0] + 1 : part[1] + 1], self.ids[-1]]

    @property
    def windows(self) -> list[list[int]]:
        return list(map(self.ids_of, self.parts))


def prepare(tokenizer: Tokenizer, given: str | Post, rules: TextRules, *, by_sentence: bool = False) -> list[Encoded]:
    """Tokenize each reading of a text. Nearly every text has only one, and of several the most toxic counts."""
    encoded, english = partial(_encoded, tokenizer, rules=rules, by_sentence=by_sentence), english_only(rules)
    post = as_post(given)
    if not rules.undisguise:
        return [encoded(Excerpt.of(post.given))]
    unseen = (replace(encoded(text), unseen=True) for text in post.unseen_readings(english=english))
    return [*map(encoded, post.readings(english=english)), *unseen]


def _encoded(tokenizer: Tokenizer, text: Excerpt, rules: TextRules, by_sentence: bool) -> Encoded:
    """A text longer than the window gets shorter windows, which may keep to its sentences."""
    ids, offsets = (tokens_without_style if rules.ignore_style else tokens_of)(tokenizer, text.plain)
    tokens, size = len(offsets), long_text_window(rules.window)
    sentences = sentence_edges(text.plain, offsets) if by_sentence and tokens > size else []
    if tokens + 2 <= rules.window:
        parts = [(0, tokens)]
    else:
        parts = sentence_windows(sentences, size) if sentences else sliding_windows(0, tokens, size)
    return Encoded(text, ids, offsets, parts, sentences)


def first_window(tokenizer: Tokenizer, texts: Sequence[str], rules: TextRules) -> list[list[int]]:
    """Return each text's ids in one piece, as far as the window reaches."""
    prepared = (prepare(tokenizer, text, rules)[0] for text in texts)
    return [encoded.ids_of((0, min(len(encoded.offsets), rules.window - 2))) for encoded in prepared]
