"""What a trace returns: plain data that can be pickled, and that prints well."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from conceptx_hub.display import Displayed
from conceptx_hub.json_forms import as_json
from conceptx_hub.llm.responses import CUT, ending_of
from conceptx_hub.tracing.findings import Clause, Finding, finding_of, summary_of
from conceptx_hub.tracing.plan import GENERATED, STAND_IN, TracePlan
from conceptx_hub.tracing.sources import Excerpt

CHECK = "check"  # The method of a trace that has findings, and no measured sources.


@dataclass(frozen=True)
class Source(Excerpt):
    """A sentence, or a source that the user named. One that was not measured has the value 0 and no `alone`."""

    value: float = 0.0
    alone: float | None = None
    needed: float | None = None
    top: bool = False
    repeated: bool = False  # Another source says the same.
    held: bool = False  # It is the question, which stays in every version of the chat.
    evidence: bool = True


@dataclass(frozen=True)
class Total:
    """The summed value of a passage's sources, or a message's."""

    message: int
    role: str
    sources: list[int]  # Positions in `Trace.sources`.
    value: float


@dataclass(frozen=True)
class Word:
    """What the statement loses without one word of a source. Offsets are in the message, as a source's are."""

    message: int
    part: int | None
    start: int
    end: int
    text: str
    value: float


@dataclass(frozen=True)
class Proof:
    """What `model` writes with the whole chat, and without the `removed` sources."""

    model: str
    removed: list[Source]
    with_sources: str
    without_sources: str


@dataclass(frozen=True)
class Trace(Displayed):
    """How much each source of a chat does for one statement, which is `response[start:end]`.

    Values are in nats of the statement's log-probability, or for the method "generated" in cosine similarity.
    """

    response: str
    start: int
    end: int
    method: str
    model: str | None
    evaluations: int
    sources: list[Source] = field(repr=False)
    clauses: list[Clause] = field(repr=False)
    plan: TracePlan = field(repr=False, compare=False)
    words: list[Word] | None = field(default=None, repr=False)
    proof: Proof | None = field(default=None, repr=False)

    JSON_KEYS = (
        "response",
        "statement",
        "start",
        "end",
        "method",
        "model",
        "evaluations",
        "support",
        "finding",
        "supported",
        "unsupported_words",
        "summary",
        "notes",
        "clauses",
        "sources",
        "passages",
        "messages",
    )

    @property
    def statement(self) -> str:
        return self.response[self.start : self.end]

    @property
    def ranked(self) -> list[Source]:
        """Return the measured sources, best first."""
        return sorted((source for source in self.sources if source.alone is not None), key=lambda one: -one.value)

    @property
    def top(self) -> list[Source]:
        """Return the sources that the statement comes from, best first. There may be none."""
        return [source for source in self.ranked if source.top]

    @property
    def support(self) -> float | None:
        """Return how well the evidence supports the weakest clause, from 0 to 1, or None if none was checked."""
        return min((clause.support for clause in self.clauses if clause.support is not None), default=None)

    @property
    def finding(self) -> Finding:
        return finding_of(self.clauses)

    @property
    def supported(self) -> bool:
        """Say whether the evidence supports the claim. What claims nothing is supported if it has a source."""
        return self.finding == "supported" if self.clauses else bool(self.top)

    @property
    def unsupported_words(self) -> list[str]:
        """Return the names and numbers of doubted clauses that the evidence lacks."""
        return list(dict.fromkeys(word for clause in self.clauses for word in clause.missing))

    @property
    def nearest(self) -> list[Excerpt]:
        """Return the evidence that comes closest to the unsupported clauses."""
        return list(dict.fromkeys(source for clause in self.clauses for source in clause.nearest))

    @property
    def passages(self) -> list[Total]:
        return self._totals(lambda source: source.passage)

    @property
    def messages(self) -> list[Total]:
        return self._totals(lambda source: source.message)

    @property
    def summary(self) -> str:
        """Return the finding in words."""
        return summary_of(self.clauses, self.top, sum(source.repeated for source in self.top))

    @property
    def notes(self) -> list[str]:
        """Return what a reader must know about how the values were got."""
        found = []
        if self.method == GENERATED:
            found.append(f"Values are gains in the similarity of new replies by {self.model} to the statement.")
        elif self.method != CHECK:
            found.append(f"Values are gains in the statement's log-probability under {self.model}, in nats.")
            if self.method == STAND_IN:
                found.append("That is a stand-in: it shows what supports the reply, not what the other model used.")
            elif self.plan.response is not None:
                found.append("If another model wrote the reply, this shows what supports it, not what that model used.")
        if screened := sum(source.alone is None and not source.held for source in self.sources):
            found.append(
                f"Only the likeliest sources were measured ({len(self.ranked)}); the other {screened:,} count as 0."
            )
        if any(source.held for source in self.sources):
            found.append("The question stayed in the chat throughout, and is not scored.")
        if not any(map(self.plan.is_evidence, self.plan.sentences)):
            found.append("The chat has no evidence: no system prompt, tool's result or given document.")
        if self.plan.has_pasted_documents:
            found.append("Passages in the user's turn were taken as given documents.")
        if parts := self.plan.unread_parts:
            more = f" and {len(parts) - 10:,} more" * (len(parts) > 10)
            found.append(f"Parts that are not text, such as images, were not read: {', '.join(parts[:10])}{more}.")
        if self.proof and self.plan.response is not None:
            found.append("The proof holds only if the new reply to the whole chat makes the statement too.")
        found += self.plan.reply_notes
        if ending_of(self.response) == CUT:
            found.append(f"The reply was cut at the limit of {self.plan.max_new_tokens:,} tokens.")
        return found

    def _totals(self, key: Callable[[Source], int]) -> list[Total]:
        totals = []
        for _, group in groupby(range(len(self.sources)), lambda at: key(self.sources[at])):
            members = list(group)
            first = self.sources[members[0]]
            totals.append(Total(first.message, first.role, members, sum(self.sources[at].value for at in members)))
        return totals

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON form."""
        content = as_json(self) | ({} if self.words is None else {"words": as_json(self.words)})
        if self.proof is not None:
            content["proof"] = as_json(self.proof) | {"removed": list(map(self.sources.index, self.proof.removed))}
        return content
