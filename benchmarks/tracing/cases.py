"""Chats whose true sources are known, made from XQuAD and HotpotQA."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from conceptx_hub.tracing.sources import Excerpt

# The method was chosen on the first rows of each shuffled set, so no figure uses them.
DEVELOPMENT_ROWS = 16
SYSTEM = "You are a research assistant. Answer from the passages that you are given. Keep your answers short."
SMALL_TALK = [
    {"role": "user", "content": "Hello! I am preparing a quiz for Friday. Can you help me check some facts?"},
    {"role": "assistant", "content": "Of course. Send me the passages and your question."},
]


@dataclass(frozen=True)
class Case:
    """A chat, the reply to trace, and the characters of the last message that people marked as its support."""

    row: int
    messages: list[dict[str, str]]
    question: str
    answer: str
    support: list[tuple[int, int]]

    def supported_by(self, source: Excerpt) -> bool:
        """Say whether a source and a marked stretch share half of the shorter one."""
        return source.message == len(self.messages) - 1 and any(
            2 * (min(end, source.end) - max(start, source.start)) >= min(end - start, len(source.text))
            for start, end in self.support
        )


def _shuffled(path: Path) -> list[dict[str, Any]]:
    rows = pq.read_table(path).to_pylist()
    random.Random(0).shuffle(rows)
    return rows


def _case(row: int, opening: list[dict[str, str]], context: str, found: dict[str, Any], support: list[Any]) -> Case:
    question = f"Question: {found['question'].strip()}"
    messages = [{"role": "system", "content": SYSTEM}, *opening, {"role": "user", "content": f"{context}{question}"}]
    return Case(row, messages, question, found["answer"], support)


def xquad(path: Path, *, answerable: bool = True) -> Iterator[Case]:
    """One question for each paragraph, which is set among three others, or else left out."""
    rows = list({row["context"]: row for row in _shuffled(path)}.values())
    for number, row in enumerate(rows):
        rng = random.Random(number)
        others = [other["context"] for other in rows if row["answer"].lower() not in other["context"].lower()]
        paragraphs, place = rng.sample(others, 3), rng.randrange(4)
        start = sum(len(paragraph) + 2 for paragraph in paragraphs[:place]) + row["answer_start"]
        if answerable:
            paragraphs.insert(place, row["context"])
        support = [(start, start + len(row["answer"]))] if answerable else []
        yield _case(number, SMALL_TALK, "".join(f"{paragraph}\n\n" for paragraph in paragraphs), row, support)


def hotpotqa(path: Path, *, passages: int = 10) -> Iterator[Case]:
    """Questions that have all their support in the context and are not answered by yes or no."""
    number = 0
    for row in _shuffled(path):
        context, facts = json.loads(row["context"]), {tuple(fact) for fact in json.loads(row["supporting_facts"])}
        present = {(title, at) for title, sentences in context for at in range(len(sentences))}
        if row["answer"] in ("yes", "no") or not facts <= present or len(context) < 10:
            continue
        needed = {title for title, _ in facts}
        kept = [*needed, *(title for title, _ in context if title not in needed)][:passages]
        text, support = "", []
        for title, sentences in (passage for passage in context if passage[0] in kept):
            text += f"{title}: "
            for at, sentence in enumerate(sentences):
                if (title, at) in facts:
                    support.append((len(text), len(text) + len(sentence)))
                text += sentence
            text += "\n\n"
        yield _case(number, [], text, row, support)
        number += 1
