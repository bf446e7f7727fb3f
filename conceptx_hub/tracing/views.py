"""Traces as people see them, in a terminal or in HTML: each finding, and its sources marked in the chat."""

from collections.abc import Sequence
from importlib.resources import files
from itertools import pairwise
from typing import Any, NamedTuple

from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from conceptx_hub.display import BAR_WIDTH, as_text, labelled, notebook_view, printable, templates, terminal_view
from conceptx_hub.llm.messages import as_turn, texts_of
from conceptx_hub.llm.responses import CUT, ending_of
from conceptx_hub.tracing.plan import GENERATED
from conceptx_hub.tracing.results import CHECK, Proof, Trace, Word
from conceptx_hub.tracing.sources import Excerpt

STYLE = files("conceptx_hub.tracing").joinpath("templates/trace.css").read_text("utf-8")
SCRIPT = files("conceptx_hub.tracing").joinpath("templates/trace.js").read_text("utf-8")
DOUBTS = {  # The sign that follows such a clause, and its meaning.
    "unsupported": ("\u26a0", "support not found"),
    "contradicted": ("\u2717", "may contradict the chat"),
    "not_checked": ("\u2298", "not checked, for its language"),
}
KINDS = {"conflict": "May conflict", "source": "Source", "echo": "Said earlier, not evidence", "nearest": "Closest"}
# The values that are shaded fully. The scale is fixed, so that a weak best source looks weak.
_FULL_NATS, _FULL_SIMILARITY = 12.0, 0.4
_CONTEXT_CHARACTERS = 70
_COLOURS = {"supported": "green", "unsupported": "dark_orange", "contradicted": "red", "not_checked": "blue"}
_MARKS = {"conflict": "bold red", "source": "bold green", "echo": "bold dark_orange", "nearest": "bold"}


class Mark(NamedTuple):
    """A part of the chat to show for a statement."""

    excerpt: Excerpt
    kind: str  # One of `KINDS`.
    strength: float  # From 0 to 1.
    value: float | None = None  # If it is a top source.


class Piece(NamedTuple):
    text: str
    marks: dict[int, Mark]  # By the number, from 1, of each trace that marks it.


class MarkedMessage(NamedTuple):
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


def _number(trace: Trace, value: float | None) -> str:
    return "" if value is None else f"{value:+z.{2 if trace.method == GENERATED else 1}f}"


def _with_cut(reply: str) -> str:
    return f"{reply} [cut at the token limit]" if ending_of(reply) == CUT else reply


def _shared_notes(traces: Sequence[Trace]) -> list[str]:
    return [note for note in traces[0].notes if all(note in trace.notes for trace in traces)]


def _shortened(text: str, *, head: bool, tail: bool) -> str:
    """Keep the ends that touch a marked source."""
    words = " ".join(f"|{text}|".split())[1:-1]
    if len(words) <= (head + tail) * _CONTEXT_CHARACTERS + 30:
        return words
    opening = words[:_CONTEXT_CHARACTERS].rsplit(" ", 1)[0] + " " if head else ""
    return f"{opening}\u2026{' ' + words[-_CONTEXT_CHARACTERS:].split(' ', 1)[-1] if tail else ''}"


def _chat_view(trace: Trace) -> Table:
    chat, marks = marked_chat([trace]), marks_of(trace)
    measured = {source.message for source in trace.ranked}
    numbers = [Column("Total", justify="right")] if measured else []
    table = Table(Column("Message", no_wrap=True), *numbers, "", box=box.SIMPLE_HEAD)
    totals = {total.message + 1: total.value for total in trace.messages if total.message in measured}
    shown = {*totals, *(mark.excerpt.message + 1 for mark in marks), len(chat) - 1, len(chat)}
    for message in chat:
        if len(chat) > 12 and message.number not in shown:
            continue
        lines = []
        for _, pieces in message.parts:
            line, last = Text(overflow="fold"), len(pieces) - 1
            for at, (text, marked) in enumerate(pieces):
                if marked:
                    line += as_text(f"\u27e6{marks.index(marked[1]) + 1}: {text}\u27e7", _MARKS[marked[1].kind])
                else:
                    tail = at < last or message is chat[-1]
                    line += as_text(_shortened(text, head=at > 0 or not last, tail=tail), "dim")
            lines.append(line)
        total = [_number(trace, totals.get(message.number))] if measured else []
        table.add_row(f"{message.number} {message.role}", *total, Group(*lines))
    return table


def _sources_view(trace: Trace) -> Table:
    measured = {source.place: source for source in trace.ranked}
    numbers = (Column(name, justify="right") for name in ("Value", "Alone", "Needed", "Passage") if measured)
    table = Table("", Column("In the chat", ratio=1), *numbers, box=box.SIMPLE_HEAD)
    passages = {trace.sources[total.sources[0]].passage: total.value for total in trace.passages}
    for rank, mark in enumerate(marks_of(trace), 1):
        one = measured.get(mark.excerpt.place)
        values = (one.value, one.alone, one.needed, passages[one.passage]) if one else ()
        where = as_text(f"{KINDS[mark.kind]}: {mark.excerpt.origin}", _MARKS[mark.kind])
        table.add_row(str(rank), Group(where, as_text(mark.excerpt.text)), *(_number(trace, value) for value in values))
    return table


def _words_view(trace: Trace) -> Table:
    table = Table("Word", Column("Lost without it", justify="right"), "", box=box.SIMPLE_HEAD)
    words = sorted(trace.words or [], key=lambda word: -word.value)[:8]
    for word in words:
        length = round(BAR_WIDTH * word.value / words[0].value) if word.value > 0 else 0
        table.add_row(as_text(word.text), _number(trace, word.value), Text("\u2588" * length, "dark_orange"))
    return table


def _proof_view(proof: Proof) -> Table:
    count = len(proof.removed)
    titles = ("With the whole chat", "Without the top source" if count == 1 else f"Without the top {count} sources")
    table = Table(*(Column(title, ratio=1) for title in titles), box=box.SIMPLE_HEAD, expand=True)
    table.add_row(as_text(_with_cut(proof.with_sources)), as_text(_with_cut(proof.without_sources)))
    table.caption, table.caption_justify = as_text(f"Both written by {proof.model}.", "dim"), "left"
    return table


def _statement_view(trace: Trace, shared_notes: list[str], *, brief: bool) -> Group:
    """A `brief` view, for one of several statements, leaves out the reply and the chat."""
    statement = as_text("", "bold")
    for text, finding in marked_statement(trace):
        statement += as_text(text, f"underline {_COLOURS[finding]}" if finding else "")
    rows = [("Statement", statement), ("Finding", as_text(trace.summary))]
    if trace.support is not None:
        rows.append(("Support", as_text(f"{trace.support:.2f}", _COLOURS[trace.finding])))
    if not brief and trace.statement != trace.response.strip():
        rows.insert(0, ("Reply", as_text(trace.response)))
    rows += [("Note", as_text(note)) for note in trace.notes if note not in shared_notes]
    marked = bool(marks_of(trace))
    parts: list[Any] = [labelled(*rows), _sources_view(trace) if marked else ""]
    if marked and not brief:
        parts.append(_chat_view(trace))
    if trace.words:
        parts.append(_words_view(trace))
    if trace.proof:
        parts.append(_proof_view(trace.proof))
    return Group(*parts)


def reply_view(traces: Sequence[Trace]) -> Group:
    """Show the statements of one reply in a terminal."""
    notes = _shared_notes(traces)
    statements = (_statement_view(trace, notes, brief=len(traces) > 1) for trace in traces)
    return Group(*statements, as_text(" ".join(notes), "dim"))


def findings_html(traces: Sequence[Trace], *, picked: int | None = None, roles: bool = True) -> str:
    """Return the statements of one reply and their chat as HTML, which needs `STYLE` and `SCRIPT`.

    The statement with the number `picked`, from 1, is shown at first. Without `roles`, messages have no headings.
    """
    template = templates("conceptx_hub.tracing").get_template("trace.html")
    helpers: dict[str, Any] = {one.__name__: one for one in (marks_of, marked_statement, marked_chat, marked_words)}
    helpers |= {"number": _number, "with_cut": _with_cut, "CHECK": CHECK, "DOUBTS": DOUBTS, "KINDS": KINDS}
    return printable(template.render(helpers, traces=traces, picked=picked, roles=roles, notes=_shared_notes(traces)))


@terminal_view.register
def _in_a_terminal(trace: Trace) -> Group:
    return reply_view([trace])


@notebook_view.register
def _in_a_notebook(trace: Trace) -> str:
    card = f"<style>{STYLE}</style>{findings_html([trace], picked=1)}"
    return f'<div class="tex2jax_ignore mathjax_ignore" style="max-width: 55em">{card}</div>'
