"""A chat's sources, and the chat with some of them taken out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.messages import PART_SEPARATOR, ROLES, Chat, texts_of
from conceptx_hub.tracing.splitting import passage_labels, split_passages, title_label

DOCUMENT = "document"
_KINDS = {
    "system": "the system prompt",
    "user": "the user's turn",
    "assistant": "the assistant's earlier turn",
    "tool": "a tool's result",
    DOCUMENT: "a given document",
}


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
    kind: str = "user"  # Its message's role, or else "document" or "tool" for a part that is one.
    label: str | None = None  # Its passage's own number or title.

    @property
    def origin(self) -> str:
        """Say where it stands. People count messages from 1."""
        if self.name:
            return f'"{self.name}"'
        if self.label and self.kind == DOCUMENT:
            return self.label
        return f"{f'{self.label} of ' if self.label else ''}{_KINDS[self.kind]} (message {self.message + 1})"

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
            given = {} if part is None else message["content"][part]
            kind = given["origin"] if given.get("origin") in (DOCUMENT, "tool") else ROLES[message["role"]]
            title, passages = title_label(given.get("title")), split_passages(text)
            labels = iter(passage_labels(text, [start for ranges in passages for start, _ in ranges]))
            for ranges in passages:
                for (start, end), own in zip(ranges, labels, strict=False):
                    label = None if kind == "assistant" else title or own
                    place = (number, part, message["role"], start, end)
                    found.append(Excerpt(*place, text[start:end], passage, kind=kind, label=label))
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
        found += [replace(place, name=name, kind=DOCUMENT) for place in free]
    return [replace(one, passage=number) for number, one in enumerate(sorted(found, key=lambda one: one.place))]
