"""Whether the chat supports a statement."""

import re
from dataclasses import dataclass

import numpy as np

from conceptx_hub.prompts.concepts import word_offsets
from conceptx_hub.prompts.lexicon import lexicon
from conceptx_hub.prompts.tracing.measures import PieceValues
from conceptx_hub.prompts.tracing.selection import terms
from conceptx_hub.prompts.tracing.splitting import Range

# The sources must remove this share of the surprise in what the statement adds to the question.
SUPPORTED_SHARE = 0.3
# A name or number that the chat does not spell ("30" for "thirty") must gain this many nats from the sources, and
# end up with this log-probability.
DETAIL_GAIN, DETAIL_LIKELIHOOD = 2.0, -3.0

_LIST_NUMBER = re.compile(r"^\W*(\d+)[.)]\s", re.MULTILINE)


@dataclass(frozen=True)
class Support:
    """`found`: the sources account for the gist. `missing`: the names and numbers for which they do not."""

    found: bool
    missing: list[str]


def content_words(response: str, statement: Range, known: str) -> list[Range]:
    """Return where the statement has words that are neither stop words nor in the `known` text."""
    from spacy.lang.en.lex_attrs import like_num
    from spacy.lang.en.stop_words import STOP_WORDS

    start, end = statement
    given, numbering = terms(known), {match.start(1) for match in _LIST_NUMBER.finditer(response)}
    words = [(start + first, start + last) for first, last in word_offsets(response[start:end])]
    return [
        word
        for word in words
        if not terms(text := response[slice(*word)].lower()) <= given
        and word[0] not in numbering
        and (text not in STOP_WORDS or (like_num(text) and text not in ("one", "first")))
        and not text.endswith(("n't", "n\u2019t"))
    ]


def _is_detail(response: str, word: Range) -> bool:
    from spacy.lang.en.lex_attrs import like_num

    text = response[slice(*word)]
    if like_num(text.lower()) or any(map(str.isdigit, text)):
        return True
    if not text[0].isupper():
        return False
    inside_sentence = re.search(r"[\w,;] [(\"\u201c*]*$", response[max(word[0] - 6, 0) : word[0]])
    return bool(inside_sentence) or (text.isascii() and lexicon().guess(text.lower())[:2] not in lexicon().entries)


def judge_support(response: str, statement: Range, values: PieceValues, *, question: str, chat: str) -> Support:
    """Judge from the first two rows of `values`: the chat with every measured source, and with none."""
    unseen = [word for word in content_words(response, statement, chat) if _is_detail(response, word)]
    found = True
    if values.ends is not None:
        ends = np.array(values.ends)
        starts = np.concatenate([[statement[0]], ends[:-1]])
        gains, surprise = values.pieces[0] - values.pieces[1], -values.pieces[1]

        def tokens_of(word: Range) -> np.ndarray:
            return (ends > word[0]) & (starts < word[1])

        news = np.any([tokens_of(word) for word in content_words(response, statement, question) or [statement]], axis=0)
        found = bool(gains[news].sum() >= SUPPORTED_SHARE * surprise[news].sum())
        unseen = [
            word
            for word in unseen
            if gains[tokens_of(word)].sum() < DETAIL_GAIN or values.pieces[0, tokens_of(word)].sum() < DETAIL_LIKELIHOOD
        ]
    return Support(found, list(dict.fromkeys(response[slice(*word)] for word in unseen)))
