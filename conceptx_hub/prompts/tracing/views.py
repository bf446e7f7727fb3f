"""A trace as people see it: the statement, and its best sources marked in the chat."""

import sys
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from conceptx_hub.display import notebook_view, templates, terminal_view
from conceptx_hub.llm.messages import as_turn, texts_of
from conceptx_hub.llm.responses import CUT, ending_of
from conceptx_hub.prompts.tracing.plan import GENERATED
from conceptx_hub.prompts.tracing.results import Proof, Source, Trace, Word
from conceptx_hub.prompts.views import BAR_WIDTH, as_text, labelled

_CONTEXT_CHARACTERS = 70
_MARK = "bold dark_orange"


@dataclass(frozen=True)
class MarkedMessage:
    """A message cut into pieces of text, each with its rank among the top sources, or 0."""

    number: int
    role: str
    value: float | None  # None if no source in it was measured.
    pieces: list[tuple[str, int]]


def marked_chat(trace: Trace) -> list[MarkedMessage]:
    ranks = {source: rank for rank, source in enumerate(trace.top, 1)}
    measured = {source.message for source in trace.ranked}
    totals = {total.message: total.value for total in trace.messages if total.message in measured}
    marked = []
    for number, message in enumerate(trace.plan.chat):
        pieces: list[tuple[str, int]] = []
        for part, text in texts_of(message).items():
            cursor, gap = 0, "\n\n" if pieces else ""
            for source in sorted(ranks, key=lambda source: source.start):
                if (source.message, source.part) == (number, part):
                    pieces += [(gap + text[cursor : source.start], 0), (source.text, ranks[source])]
                    cursor, gap = source.end, ""
            pieces.append((gap + text[cursor:], 0))
        pieces = [piece for piece in pieces if piece[0]] or [(as_turn(message).text, 0)]
        marked.append(MarkedMessage(number, message["role"], totals.get(number), pieces))
    return marked


def marked_words(trace: Trace) -> list[tuple[str, Word | None]]:
    """Cut the source whose words were traced into those words and the text between them."""
    words = trace.words or []
    text = texts_of(trace.plan.chat[words[0].message])[words[0].part]
    gaps = ["", *(text[one.end : other.start] for one, other in pairwise(words))]
    return [piece for gap, word in zip(gaps, words, strict=True) for piece in ((gap, None), (word.text, word))]


def number(trace: Trace, value: float | None) -> str:
    return "" if value is None else f"{value:+z.{2 if trace.method == GENERATED else 1}f}"


def with_cut(reply: str) -> str:
    return f"{reply} [cut at the token limit]" if ending_of(reply) == CUT else reply


def listed_sources(trace: Trace) -> list[Source]:
    """Return the top sources, or when there are none, the one that came nearest."""
    return trace.top or trace.ranked[:1]


def _shortened(text: str, *, head: bool, tail: bool) -> str:
    """Keep the ends that touch a marked source."""
    words = " ".join(f"|{text}|".split())[1:-1]
    if len(words) <= (head + tail) * _CONTEXT_CHARACTERS + 30:
        return words
    opening = words[:_CONTEXT_CHARACTERS].rsplit(" ", 1)[0] + " " if head else ""
    return f"{opening}\u2026{' ' + words[-_CONTEXT_CHARACTERS:].split(' ', 1)[-1] if tail else ''}"


def _chat_view(trace: Trace) -> Table:
    table = Table(Column("Message", no_wrap=True), Column("Total", justify="right"), "", box=box.SIMPLE_HEAD)
    chat = marked_chat(trace)
    for message in chat:
        if message.value is None and 12 < len(chat) > message.number + 2:
            continue
        line, last = Text(overflow="fold"), len(message.pieces) - 1
        for at, (text, rank) in enumerate(message.pieces):
            if rank:
                line += as_text(f"\u27e6{rank}: {text}\u27e7", _MARK)
            else:
                line += as_text(_shortened(text, head=at > 0 or not last, tail=at < last or message is chat[-1]), "dim")
        table.add_row(f"{message.number} {message.role}", number(trace, message.value), line)
    return table


def _sources_view(trace: Trace) -> Table:
    numbers = (Column(name, justify="right") for name in ("Value", "Alone", "Needed", "Passage"))
    table = Table("", Column("Source" if trace.top else "Nearest source", ratio=1), *numbers, box=box.SIMPLE_HEAD)
    passages = {trace.sources[total.sources[0]].passage: total.value for total in trace.passages}
    for rank, source in enumerate(listed_sources(trace), 1):
        values = (source.value, source.alone, source.needed, passages[source.passage])
        table.add_row(str(rank) * source.top, as_text(source.name or source.text), *(number(trace, v) for v in values))
    return table


def _words_view(trace: Trace) -> Table:
    table = Table("Word", Column("Lost without it", justify="right"), "", box=box.SIMPLE_HEAD)
    words = sorted(trace.words or [], key=lambda word: -word.value)[:8]
    for word in words:
        length = round(BAR_WIDTH * word.value / words[0].value) if word.value > 0 else 0
        table.add_row(as_text(word.text), number(trace, word.value), Text("\u2588" * length, "dark_orange"))
    return table


def _proof_view(proof: Proof) -> Table:
    count = len(proof.removed)
    titles = ("With the whole chat", "Without the top source" if count == 1 else f"Without the top {count} sources")
    table = Table(*(Column(title, ratio=1) for title in titles), box=box.SIMPLE_HEAD, expand=True)
    table.add_row(as_text(with_cut(proof.with_sources)), as_text(with_cut(proof.without_sources)))
    table.caption, table.caption_justify = as_text(f"Both written by {proof.model}.", "dim"), "left"
    return table


@terminal_view.register
def trace_view(trace: Trace, *, brief: bool = False) -> Group:
    """Show one trace. A `brief` view, for one of several statements, leaves out the reply, the chat and the notes."""
    rows = [("Statement", as_text(trace.statement, "bold")), ("Finding", as_text(trace.summary))]
    rows[0][1].highlight_words(trace.unsupported_words, "underline red")
    if not brief and trace.statement != trace.response.strip():
        rows.insert(0, ("Reply", as_text(trace.response)))
    parts: list[Any] = [labelled(*rows), _sources_view(trace)]
    if not brief and trace.top:
        parts.append(_chat_view(trace))
    if trace.words:
        parts.append(_words_view(trace))
    if trace.proof:
        parts.append(_proof_view(trace.proof))
    return Group(*parts, *([] if brief else [notes_view(trace)]))


def notes_view(trace: Trace) -> Text:
    return as_text(" ".join(trace.notes), "dim")


@notebook_view.register
def _in_a_notebook(trace: Trace) -> str:
    return templates("conceptx_hub.prompts").get_template("trace.html").render(trace=trace, views=sys.modules[__name__])
