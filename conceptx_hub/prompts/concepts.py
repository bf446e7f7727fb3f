"""Finding a prompt's concepts: its content words and negations, all its words, its sentences, or named phrases."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from conceptx_hub.errors import ConceptXError
from conceptx_hub.installation import require
from conceptx_hub.prompts.editing import LIST_MARKER
from conceptx_hub.prompts.lexicon import lexicon
from conceptx_hub.sentences import split_sentences, word_offsets

TAGGER = "en_core_web_sm"
NEGATIONS = frozenset(
    {"not", "n't", "no", "never", "neither", "nor", "none", "nothing", "nobody", "nowhere", "without", "cannot"}
)
CONTRACTED_NEGATION = re.compile(r"(\w+)n['\u2019]t|(do|does|did|is|was|are|ca|could|would|should)nt", re.IGNORECASE)
_CONTENT = {"NOUN": "n", "PROPN": "n", "VERB": "v", "ADJ": "a"}
_PARTS = _CONTENT | {"ADV": "r"}
# Thai, Chinese and other scripts written without spaces have no word edges to respect.
_SPACED_LETTER = r"[^\W\u0e00-\u1cff\u2e80-\U0010ffff]"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Span:
    """A stretch of the prompt, with the grammar that its replacement must fit."""

    text: str
    start: int
    end: int
    lemma: str = ""
    part: str = ""  # WordNet's "n", "v", "a" or "r"; empty for anything else.
    tag: str = ""  # Penn Treebank's.
    entity: str = ""
    is_content: bool = False
    members: tuple["Span", ...] = ()  # The concepts that a group holds.

    @property
    def is_negation(self) -> bool:
        return self.text.lower() in NEGATIONS or bool(CONTRACTED_NEGATION.fullmatch(self.text))


@cache
def language() -> Any:
    """Return spaCy's English tagger, or its bare tokenizer when the tagger is not installed."""
    require("spacy")
    import spacy

    try:
        return spacy.load(TAGGER, exclude=["parser", "senter"])
    except OSError:
        logger.warning(
            "spaCy's English tagger is not installed, so parts of speech are guessed from a word list. "
            "To get it, run: python -m spacy download %s",
            TAGGER,
        )
        return spacy.blank("en")


def find_words(prompt: str) -> list[Span]:
    """Return every word of the prompt, in order."""
    # The tagger misreads shouting and curly apostrophes. Neither change moves an offset.
    document = language()(re.sub(r"\b[A-Z]{4,}\b", lambda word: word[0].lower(), prompt).replace("\u2019", "'"))
    tagged = document.has_annotation("POS")
    words = []
    for start, end in word_offsets(prompt):
        text = prompt[start:end]
        tokens = document.char_span(start, end, alignment_mode="expand")
        head = tokens[-1]
        is_stop = all(token.is_stop for token in tokens) or not any(map(str.isalnum, text))
        # The tagger has no good class for an identifier or a compound.
        if tagged and "_" not in text and "-" not in text:
            lemma = head.lemma_.lower() if len(head) == len(text) else text.lower()
            part, tag, is_content = _PARTS.get(head.pos_, ""), head.tag_, head.pos_ in _CONTENT
        else:
            lemma, part, tag = lexicon().guess(text.lower())
            is_content = part != "r" and not head.like_num
        words.append(Span(text, start, end, lemma, part, tag, head.ent_type_, is_content and not is_stop))
    return words


def find_concepts(prompt: str) -> list[Span]:
    """Return the content words and negations. In a prompt that has none ("Who are you?"), every word counts."""
    words = find_words(prompt)
    return [word for word in words if word.is_content or word.is_negation] or words


def find_sentences(prompt: str) -> list[Span]:
    """Return each sentence or line that has a word, without its bullet or number."""
    spans, cursor = [], 0
    for piece in split_sentences(prompt):
        marker = LIST_MARKER.match(piece, len(piece) - len(piece.lstrip()))
        start = marker.end() if marker else 0
        text = piece[start:].rstrip()
        if any(map(str.isalnum, text)):
            spans.append(Span(text, cursor + start, cursor + start + len(text)))
        cursor += len(piece)
    return spans


def locate_concepts(prompt: str, names: Sequence[str]) -> list[Span]:
    """Return every occurrence of the named words and phrases, in any letter case. The longer of two phrases wins."""
    words = find_words(prompt)
    by_end = {word.end: word for word in words}
    taken = bytearray(len(prompt))
    spans = []
    for name in sorted({name_key(name): name for name in names}.values(), key=len, reverse=True):
        if not name.strip():
            raise ConceptXError("A concept's name is blank.")
        matches = occurrences(prompt, name)
        free = [match for match in matches if not any(taken[match.start() : match.end()])]
        if not free:
            problem = "overlaps another concept" if matches else "is not in the prompt"
            raise ConceptXError(f"The concept {name[:60]!r} {problem}.")
        for match in free:
            start, end = match.span()
            taken[start:end] = b"\1" * (end - start)
            # A phrase takes its grammar from its last word, which is usually its head.
            spans.append(replace(by_end.get(end, Span("", 0, 0)), text=match[0], start=start, end=end))
    return sorted(spans, key=lambda span: span.start)


def occurrences(prompt: str, name: str) -> list[re.Match[str]]:
    """Find a word or phrase as whole words, whatever its letter case and spacing."""
    pattern = r"\s+".join(map(re.escape, name.split()))
    before = f"(?<!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, name.strip()[0]) else ""
    after = f"(?!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, name.strip()[-1]) else ""
    return list(re.finditer(before + pattern + after, prompt, re.IGNORECASE))


def name_key(name: str) -> str:
    """Return the form in which the names of concepts are compared."""
    return " ".join(name.casefold().split())
