"""Which words of a reply and its chat to mark, for every view of a trace."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from conceptx_hub.llm.messages import as_turn, texts_of
from conceptx_hub.tracing.plan import GENERATED
from conceptx_hub.tracing.results import Trace, Word
from conceptx_hub.tracing.sources import Excerpt

DOUBTS = {  # The sign that follows such a clause, and its meaning.
    "unsupported": ("\u26a0", "support not found"),
    "contradicted": ("\u2717", "may contradict the chat"),
    "not_checked": ("\u2298", "not checked, for its language"),
}
KINDS = {"conflict": "May conflict", "source": "Source", "echo": "Said earlier, not evidence", "nearest": "Closest"}
# The values that are shaded fully. The scale is fixed, so that a weak best source looks weak.
_FULL_NATS, _FULL_SIMILARITY = 12.0, 0.4


class Mark(NamedTuple):
    """A part of the chat to show for a statement."""

    excerpt: Excerpt
    kind: str  # One of `KINDS`.
    strength: float  # From 0 to 1.
    value: float | None = None  # If it is a top source.


class Piece(NamedTuple):
    text: str
    marks: dict[int, Mark]  # By the number, from 1, of each trace that marks it.


@dataclass(frozen=True)
class MarkedMessage:
    number: int  # From 1, as summaries count.
    role: str
    parts: list[tuple[str | None, list[Piece]]]  # Each part's title, and its text.


def marks_of(trace: Trace) -> list[Mark]:
    """Return what a statement contradicts, then its sources, then the closest evidence for what lacks one."""
    full = _FULL_SIMILARITY if trace.method == GENERATED else _FULL_NATS
    cited = [(source, clause) for clause in trace.clauses for source in clause.sources]
    found = [Mark(source, "conflict", 1.0) for source, clause in cited if clause.finding == "contradicted"]
    found += [
        Mark(source, "source" if source.evidence else "echo", min(max(source.value / full, 0), 1), source.value)
        for source in trace.top
    ]
    found += [Mark(source, "source", clause.support or 0) for source, clause in cited]
    found += [Mark(source, "echo", 0.5) for clause in trace.clauses for source in clause.repeats]
    found += [Mark(source, "nearest", 0.0) for source in trace.nearest]
    return [mark for at, mark in enumerate(found) if not any(mark.excerpt.overlaps(one.excerpt) for one in found[:at])]


def marked_statement(trace: Trace) -> list[tuple[str, str | None]]:
    """Cut a statement into its doubtful clauses, each with its finding, and the text between them."""
    pieces: list[tuple[str, str | None]] = []
    cursor = trace.start
    for clause in trace.clauses:
        start, end = max(clause.start, cursor), min(clause.end, trace.end)
        if clause.finding in DOUBTS and start < end:
            pieces += [(trace.response[cursor:start], None), (trace.response[start:end], clause.finding)]
            cursor = end
    return [piece for piece in [*pieces, (trace.response[cursor : trace.end], None)] if piece[0]]


def marked_chat(traces: Sequence[Trace]) -> list[MarkedMessage]:
    """Return the chat that some traces share, cut wherever any of them marks it."""
    marks = [(number, mark) for number, trace in enumerate(traces, 1) for mark in marks_of(trace)]
    marked = []
    for at, message in enumerate(traces[0].plan.chat):
        parts = []
        for part, text in texts_of(message).items():
            own = [(number, mark) for number, mark in marks if (mark.excerpt.message, mark.excerpt.part) == (at, part)]
            title = None if part is None else message["content"][part].get("title")
            parts.append((title, _pieces(text, own)))
        calls = as_turn({**message, "content": None}).text
        marked.append(MarkedMessage(at + 1, message["role"], parts + [(None, [Piece(calls, {})])] * bool(calls)))
    return marked


def _pieces(text: str, marks: list[tuple[int, Mark]]) -> list[Piece]:
    edges = {0, len(text), *(edge for _, mark in marks for edge in (mark.excerpt.start, mark.excerpt.end))}
    return [
        Piece(text[start:end], {number: one for number, one in marks if one.excerpt.start <= start < one.excerpt.end})
        for start, end in pairwise(sorted(edges))
    ]


def marked_words(trace: Trace) -> list[tuple[str, Word | None]]:
    """Cut the source whose words were traced into those words and the text between them."""
    words = trace.words or []
    text = texts_of(trace.plan.chat[words[0].message])[words[0].part]
    gaps = ["", *(text[one.end : other.start] for one, other in pairwise(words))]
    return [piece for gap, word in zip(gaps, words, strict=True) for piece in ((gap, None), (word.text, word))]
