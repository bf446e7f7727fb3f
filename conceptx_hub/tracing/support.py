"""How well the evidence supports a clause, and what that is called."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from conceptx_hub.tracing.sources import Excerpt

Finding = Literal["supported", "unsupported", "contradicted", "not_checked", "not_a_claim"]
CUT_OFF = 0.5  # A claim with less support is doubted.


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
