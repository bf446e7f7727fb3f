"""The one way from a text to its tokens, so that training, repair, added concepts and scoring read the same."""

from collections.abc import Sequence
from typing import Protocol

from tokenizers import Tokenizer

from conceptx_hub.toxicity.scoring.style import tokens_without_style
from conceptx_hub.toxicity.scoring.tokens import Encoded, encode, tokens_of
from conceptx_hub.toxicity.text.undisguise import Undisguised, undisguise_with_offsets


class TextRules(Protocol):
    """How a model reads. A pair's manifest says so, and while it is trained, its recipe."""

    @property
    def undisguise(self) -> bool: ...
    @property
    def ignore_style(self) -> bool: ...
    @property
    def window(self) -> int: ...


def prepare(
    tokenizer: Tokenizer, texts: Sequence[str], rules: TextRules, *, by_sentence: bool = False
) -> list[tuple[Undisguised, Encoded]]:
    """Return each text as it reads, and its tokens. `by_sentence` keeps a long text's windows to its sentences."""
    read = [undisguise_with_offsets(text) if rules.undisguise else Undisguised(text, text) for text in texts]
    tokenize = tokens_without_style if rules.ignore_style else tokens_of
    encoded = encode(tokenizer, [text.plain for text in read], rules.window, by_sentence=by_sentence, tokenize=tokenize)
    return list(zip(read, encoded, strict=True))


def first_window(tokenizer: Tokenizer, texts: Sequence[str], rules: TextRules) -> list[list[int]]:
    """Return each text's ids in one piece, as far as the window reaches."""
    prepared = prepare(tokenizer, texts, rules)
    return [encoded.ids_of((0, min(len(encoded.offsets), rules.window - 2))) for _, encoded in prepared]
