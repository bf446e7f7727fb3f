"""A text's tokens, with or without its style: its emoji, its capitals, and characters that a model cannot read.

A model whose data held few harmless comments with these takes any of them for abuse, and so must read without them.
"""

import string
from itertools import chain

import numpy as np
import regex
from tokenizers import Tokenizer

_MIDDLE_FINGER = "\U0001f595"  # Hostile in any context, so it is still read.
# Latin-1's few symbols stay too: they are common in the data, and some stand in for letters.
_SYMBOL = (
    rf"(?:[[\p{{So}}\p{{Extended_Pictographic}}]--[\x00-\xff{_MIDDLE_FINGER}]]|[#*0-9]\ufe0f\u20e3)"
    r"[\p{Emoji_Modifier}\p{Default_Ignorable_Code_Point}]*+"
)
_RUN = regex.compile(rf"(?V1)(?<! ) *+(?:{_SYMBOL} *+)++")
_READABLE = regex.compile(f"[A-Za-z{_MIDDLE_FINGER}]")
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)  # `lower()` can change a text's length.
_FEWEST_CAPITALS = 8  # Fewer are usually an abbreviation.
_CAPITALS_TO_A_SMALL_LETTER = 4


def tokens_of(tokenizer: Tokenizer, text: str) -> tuple[list[int], np.ndarray]:
    """Return a text's ids and offsets, as `Encoded` holds them."""
    # Not `encode_batch`, which takes every core, whatever number of threads the back end was given.
    encoding = tokenizer.encode(text)
    return encoding.ids, np.fromiter(chain.from_iterable(encoding.offsets[1:-1]), int).reshape(-1, 2)


def is_shouted(text: str) -> bool:
    """Say whether nearly all of a text's letters are capitals."""
    capitals = sum(map(text.count, string.ascii_uppercase))
    if capitals < _FEWEST_CAPITALS:
        return False
    return capitals >= _CAPITALS_TO_A_SMALL_LETTER * sum(map(text.count, string.ascii_lowercase))


def _lowered(text: str) -> str:
    return text.translate(_LOWER) if is_shouted(text) else text


def _without_symbols(text: str) -> tuple[str, np.ndarray]:
    """Return the text as if it had been typed with no emoji, and the place in `text` of each character and the end."""
    pieces, places, start = [], [], 0
    for run in _RUN.finditer(text):
        parts_words = run[0].endswith(" ") or text[run.end() : run.end() + 1].isalnum()
        pieces += [text[start : run.start()], " " * parts_words]
        # The space counts as the next word's, which is the word that its token belongs to.
        places += [*range(start, run.start()), *[run.end()] * parts_words]
        start = run.end()
    return "".join([*pieces, text[start:]]), np.array([*places, *range(start, len(text) + 1)], dtype=int)


def tokens_without_style(tokenizer: Tokenizer, text: str) -> tuple[list[int], np.ndarray]:
    """Return what `tokens_of` does for a text with no emoji or other symbols and, if it is shouted, in lower case.

    Characters that the vocabulary lacks go too. The offsets are those of `text`.
    """
    if text.isascii():
        return tokens_of(tokenizer, _lowered(text))
    rest, places = _without_symbols(_lowered(text))
    (first, *ids, last), offsets = tokens_of(tokenizer, rest)
    unknown = getattr(tokenizer.model, "unk_token", None)
    unknown_id = tokenizer.token_to_id(unknown) if unknown else None
    # An unknown word that holds plain letters may be a disguise, so it is kept.
    kept = [at for at, one in enumerate(ids) if one != unknown_id or _READABLE.search(rest, *offsets[at].tolist())]
    starts, ends = offsets[kept].T
    given = np.stack([places[starts], np.where(starts < ends, places[ends - 1] + 1, places[starts])], 1)
    return [first, *(ids[at] for at in kept), last], given
