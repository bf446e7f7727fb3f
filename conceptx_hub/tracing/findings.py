"""A clause's finding, and a statement's in words. The check is often wrong, so a doubt is only a thing to check."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from conceptx_hub.display import in_a_list
from conceptx_hub.tracing.sources import Excerpt

Finding = Literal["supported", "unsupported", "contradicted", "not_checked", "not_a_claim"]
CUT_OFF = 0.5  # A claim with less support is doubted.
_QUOTED_CHARACTERS = 160
_MOST_DOUBTS = 3


@dataclass(frozen=True)
class Clause:
    """`response[start:end]`. Its `sources` are the evidence that supports it, or that it contradicts."""

    start: int
    end: int
    text: str
    support: float | None  # None if it is "not_checked": it or its sources are not in English.
    finding: Finding
    sources: list[Excerpt] = field(default_factory=list)
    nearest: list[Excerpt] = field(default_factory=list)  # The closest evidence to an unsupported clause.
    repeats: list[Excerpt] = field(default_factory=list)  # Turns that say the same, but are not evidence.
    missing: list[str] = field(default_factory=list)  # Its names and numbers that the evidence lacks.
    wrong_citations: list[str] = field(default_factory=list)  # Passages that it cites, which are not its source.


def finding_of(clauses: Sequence[Clause]) -> Finding:
    """Return the worst finding."""
    found = {clause.finding for clause in clauses}
    worst_first: tuple[Finding, ...] = ("contradicted", "unsupported", "not_checked", "supported")
    return next((finding for finding in worst_first if finding in found), "not_a_claim")


def _quoted(text: str) -> str:
    words = " ".join(text.split()).strip(",;")
    cut = "\u2026" * (len(words) > _QUOTED_CHARACTERS)
    return f"\u201c{words[:_QUOTED_CHARACTERS].rstrip()}{cut}\u201d"


def _origins(sources: Sequence[Excerpt]) -> str:
    return in_a_list(source.origin for source in sources)


def _doubt(clause: Clause, subject: str) -> Iterator[str]:
    if clause.finding == "contradicted":
        source = clause.sources[0]
        quote = _quoted(source.text)
        yield f"Check {subject}: it seems to contradict {source.origin}, which says {quote}" + "." * (
            quote[-2] not in ".!?"
        )
        return
    yield f"No source supports {subject}, so check it."
    if clause.repeats:
        yield f"It repeats {_origins(clause.repeats)}, which is not evidence."
    elif clause.missing:
        yield f"The evidence never mentions {in_a_list(map(_quoted, clause.missing), 'or')}."


def summary_of(clauses: Sequence[Clause], top: Sequence[Excerpt], repeats: int) -> str:
    """Word a finding. `top` holds the statement's sources, of which `repeats` say the same."""
    finding = finding_of(clauses)
    if finding == "not_a_claim":
        return "Not a claim, so it is not checked." + (f" It draws on {_origins(top)}." if top else "")
    doubted = [one for one in clauses if one.finding in ("unsupported", "contradicted")]
    doubted.sort(key=lambda one: one.support or 0)
    said = [
        line for one in doubted[:_MOST_DOUBTS] for line in _doubt(one, _quoted(one.text) if clauses[1:] else "this")
    ]
    if len(doubted) > _MOST_DOUBTS:
        said.append(f"Doubted clauses: {len(doubted):,} in all.")
    if skipped := sum(one.finding == "not_checked" for one in clauses):
        subject = "This" if skipped == len(clauses) else "Part of this"
        said.append(f"{subject} was not checked, because it or its sources are not in English.")
    backing = [source for one in clauses if one.finding == "supported" for source in one.sources]
    if finding == "supported":
        said.append(f"It draws on {_origins([*top, *(one for one in backing if not any(map(one.overlaps, top)))])}.")
    elif backing:
        said.append(f"The rest draws on {_origins(backing)}.")
    if repeats and finding == "supported":
        times = "twice" if repeats == 2 else f"{repeats} times"
        said.append(f"It is stated {times}, so taking out one source alone changes little.")
    if wrong := [label for one in clauses for label in one.wrong_citations]:
        said.append(f"It cites {in_a_list(wrong)}, which is not its source.")
    return " ".join(said)
