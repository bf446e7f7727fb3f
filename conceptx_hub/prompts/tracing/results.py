"""What a trace returns: plain data that can be pickled, and that prints well."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from itertools import groupby
from typing import Any

from conceptx_hub.display import templates
from conceptx_hub.prompts.terminal import plain_text
from conceptx_hub.prompts.tracing import views, wording
from conceptx_hub.prompts.tracing.plan import TracePlan
from conceptx_hub.prompts.tracing.sources import Excerpt


@dataclass(frozen=True)
class Source(Excerpt):
    """A sentence, or a source that the user named. One that was not measured has the value 0 and no `alone`."""

    value: float = 0.0
    alone: float | None = None
    needed: float | None = None
    top: bool = False
    repeated: bool = False  # Another source says the same.
    held: bool = False  # It is the question, which stays in every version of the chat.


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
class Trace:
    """How much each source of a chat does for one statement, which is `response[start:end]`.

    Values are in nats of the statement's log-probability, or for the method "generated" in cosine similarity.
    """

    response: str
    start: int
    end: int
    method: str
    model: str
    evaluations: int
    sources: list[Source] = field(repr=False)
    unsupported_words: list[str]
    plan: TracePlan = field(repr=False, compare=False)
    words: list[Word] | None = field(default=None, repr=False)
    proof: Proof | None = field(default=None, repr=False)

    @property
    def statement(self) -> str:
        return self.response[self.start : self.end]

    @property
    def ranked(self) -> list[Source]:
        """Return the measured sources, best first."""
        return sorted((source for source in self.sources if source.alone is not None), key=lambda one: -one.value)

    @property
    def top(self) -> list[Source]:
        """Return the sources that support the statement, best first. There may be none."""
        return [source for source in self.ranked if source.top]

    @property
    def supported(self) -> bool:
        """Say whether the sources account for the statement, with all its names and numbers."""
        return bool(self.top) and not self.unsupported_words

    @property
    def passages(self) -> list[Total]:
        return self._totals(lambda source: source.passage)

    @property
    def messages(self) -> list[Total]:
        return self._totals(lambda source: source.message)

    @property
    def summary(self) -> str:
        """Return the finding in words."""
        return wording.summary(self)

    @property
    def notes(self) -> list[str]:
        """Return what a reader must know about how the values were got."""
        return wording.notes(self)

    def _totals(self, key: Callable[[Source], int]) -> list[Total]:
        totals = []
        for _, group in groupby(range(len(self.sources)), lambda at: key(self.sources[at])):
            members = list(group)
            first = self.sources[members[0]]
            totals.append(Total(first.message, first.role, members, sum(self.sources[at].value for at in members)))
        return totals

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON form."""
        content = {
            "response": str(self.response),
            "statement": self.statement,
            "start": self.start,
            "end": self.end,
            "method": self.method,
            "model": self.model,
            "evaluations": self.evaluations,
            "supported": self.supported,
            "unsupported_words": self.unsupported_words,
            "summary": self.summary,
            "notes": self.notes,
            "sources": [asdict(source) for source in self.sources],
            "passages": [asdict(total) for total in self.passages],
            "messages": [asdict(total) for total in self.messages],
        }
        if self.words is not None:
            content["words"] = [asdict(word) for word in self.words]
        if self.proof is not None:
            content["proof"] = {
                "model": self.proof.model,
                "removed": [self.sources.index(source) for source in self.proof.removed],
                "with_sources": str(self.proof.with_sources),
                "without_sources": str(self.proof.without_sources),
            }
        return content

    def __rich__(self) -> Any:
        return views.trace_view(self)

    def __str__(self) -> str:
        return plain_text(self)

    def _repr_html_(self) -> str:
        return templates("conceptx_hub.prompts").get_template("trace.html").render(trace=self, views=views)
