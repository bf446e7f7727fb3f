"""A chat's sources, its question, and the chat with some of them taken out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.messages import PART_SEPARATOR, Chat, texts_of
from conceptx_hub.prompts.tracing.splitting import split_passages

_ASKS = re.compile(r"[?\uff1f\u061f]\W*$")
_ANNOUNCED = re.compile(r"\W*(question|query|q)\W*:", re.IGNORECASE)


@dataclass(frozen=True)
class Excerpt:
    """`text` is `[start:end]` of a message's content, or of the text of its part number `part`."""

    message: int
    part: int | None
    role: str
    start: int
    end: int
    text: str
    passage: int  # Counted through the whole chat.
    name: str | None = None

    @property
    def place(self) -> tuple[int, int, int]:
        """Return a key that sorts excerpts as they stand in the chat."""
        return self.message, self.part or 0, self.start

    def overlaps(self, other: "Excerpt") -> bool:
        return (self.message, self.part) == (other.message, other.part) and (
            self.start < other.end and other.start < self.end
        )


def find_sentences(chat: Chat) -> list[Excerpt]:
    """Return every sentence of every message, in order."""
    found = []
    passage = 0
    for number, message in enumerate(chat):
        for part, text in texts_of(message).items():
            for ranges in split_passages(text):
                found += [Excerpt(number, part, message["role"], *at, text[at[0] : at[1]], passage) for at in ranges]
                passage += 1
    return found


def locate(chat: Chat, wanted: str) -> list[Excerpt]:
    """Return each place where a text stands, however it is spaced."""
    pattern = re.compile(r"\s+".join(map(re.escape, wanted.split())))
    return [
        Excerpt(number, part, message["role"], *match.span(), match[0], 0)
        for number, message in enumerate(chat)
        for part, text in texts_of(message).items()
        for match in pattern.finditer(text)
    ]


def find_question(sentences: Sequence[Excerpt]) -> list[Excerpt]:
    """Return the sentence of the user's last message that asks for the reply, if one plainly does."""
    last = max((sentence.message for sentence in sentences if sentence.role == "user"), default=None)
    own = [sentence for sentence in sentences if sentence.message == last]
    if len(own) <= 1:
        return own
    closing, opening = ([one for one in own if one.passage == edge.passage] for edge in (own[-1], own[0]))
    announced = [one for one in own if _ANNOUNCED.match(one.text)]
    asking = [one for one in opening + closing if _ASKS.search(one.text[-20:])]
    return (announced or asking or (closing if len(closing) == 1 else []))[-1:]


def without(chat: Chat, removed: Iterable[Excerpt]) -> list[dict[str, Any]]:
    """Return the chat without these excerpts. Every message stays, even if it is left empty."""
    gaps: dict[tuple[int, int | None], list[Excerpt]] = defaultdict(list)
    for excerpt in sorted(removed, key=lambda excerpt: excerpt.place):
        gaps[excerpt.message, excerpt.part].append(excerpt)
    edited = [dict(message) for message in chat]
    for (number, part), excerpts in gaps.items():
        text = _cut(texts_of(chat[number])[part], excerpts)
        if part is None:
            edited[number]["content"] = text
        else:
            parts = edited[number]["content"]
            edited[number]["content"] = [*parts[:part], {**parts[part], "text": text}, *parts[part + 1 :]]
    return edited


def _cut(text: str, excerpts: list[Excerpt]) -> str:
    """Of the white space around a gap, keep the strongest, so that paragraphs stay apart."""
    edges = [0, *(edge for excerpt in excerpts for edge in (excerpt.start, excerpt.end)), len(text)]
    kept: list[str] = []
    spaces = [""]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        piece = text[start:end]
        spaces.append(piece[: len(piece) - len(piece.lstrip())])
        if piece.strip():
            strongest = max(spaces, key=lambda space: (space.count("\n"), len(space)))
            kept += [strongest if kept else "", piece.strip()]
            spaces = [piece[len(piece.rstrip()) :]]
    return "".join(kept)


def span_in_turn(message: Mapping[str, Any], excerpt: Excerpt) -> tuple[int, int]:
    """Return where an excerpt lies once its message's parts are joined."""
    before = sum(
        len(text) + len(PART_SEPARATOR) for part, text in texts_of(message).items() if (part or 0) < (excerpt.part or 0)
    )
    return before + excerpt.start, before + excerpt.end


def find_named(chat: Chat, sources: Mapping[str, str] | Sequence[str]) -> list[Excerpt]:
    """Return every occurrence of the user's own sources, each as a passage. The longer of two texts wins."""
    texts = list(sources.values()) if isinstance(sources, Mapping) else sources
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) and text.strip() for text in texts):
        raise ConceptXError("sources must be a list of texts from the chat, or a mapping from names to such texts.")
    names = list(map(str, sources)) if isinstance(sources, Mapping) else [None] * len(texts)
    found: list[Excerpt] = []
    for name, text in sorted(zip(names, texts, strict=True), key=lambda source: -len(source[1])):
        places = locate(chat, text)
        free = [place for place in places if not any(map(place.overlaps, found))]
        if not free and not any(other.text == place.text for place in places for other in found):
            problem = "lies inside another source" if places else "is not in the chat"
            raise ConceptXError(f"The source {(name or text)[:60]!r} {problem}.")
        found += [replace(place, name=name) for place in free]
    return [replace(one, passage=number) for number, one in enumerate(sorted(found, key=lambda one: one.place))]
