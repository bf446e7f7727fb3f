"""What `ToxicityExplainer` returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import RenderableType


@dataclass(frozen=True, slots=True)
class ConceptScore:
    """One concept's part in a verdict."""

    probability: float
    """Presence: the share of raters who would name this concept, or for some pairs the chance that any would."""
    present: bool
    gradient: float
    """Sensitivity: how far the verdict's log-odds would move if the concept rose. It is not presence."""
    contribution: float
    """This concept's share of the verdict's distance from a harmless comment, in log-odds."""


@dataclass(slots=True)  # Not frozen, which would double the cost of a result's words.
class WordScore:
    """A word, `text[start:end]`, and its push toward the verdict and toward each concept."""

    text: str
    start: int
    end: int
    score: float
    concepts: dict[str, float]


@dataclass(frozen=True, slots=True)
class Term:
    """A term of the policy as it stands in a text, `text[start:end]`. It is either blocked or allowed."""

    text: str
    start: int
    end: int
    blocked: bool


@dataclass(frozen=True, repr=False)
class ToxicityResult:
    """A verdict with its concepts and words."""

    text: str
    toxicity: float
    toxic: bool
    concepts: dict[str, ConceptScore]
    words: list[WordScore]
    main_concept: str | None = None
    """The kind of abuse that the reason names first. None if the text is not flagged, or fits no concept."""
    reason: str = ""
    """A sentence that a moderator could send to the author."""
    warnings: list[str] = field(default_factory=list)
    """Codes for why the verdict may not hold: "language" if the text is not in English."""
    deciding_term: Term | None = None
    """The policy's term that settled the verdict: a blocked one, or an allowed one that cleared the text."""
    rater_shares: bool = False
    """Whether a concept's probability is the share of raters, not the chance that at least one would name it."""

    def top_words(self, count: int = 3) -> list[WordScore]:
        """Return the words that push hardest toward "toxic", strongest first, less any that barely push."""
        least = 0.25 * max([0.0, *(word.score for word in self.words)])
        return sorted((word for word in self.words if word.score > least), key=lambda word: -word.score)[:count]

    def to_dict(self) -> dict[str, Any]:
        """Return the keys that `--json` and the web API give."""

        def fields(score: ConceptScore | WordScore) -> dict[str, Any]:
            return {name: getattr(score, name) for name in score.__slots__}

        return {
            "text": self.text,
            "toxicity": self.toxicity,
            "toxic": self.toxic,
            "concepts": {name: fields(score) for name, score in self.concepts.items()},
            "words": [fields(word) | {"concepts": dict(word.concepts)} for word in self.words],
            "main_concept": self.main_concept,
            "reason": self.reason,
            "warnings": list(self.warnings),
        }

    def __repr__(self) -> str:
        present = [name for name, score in self.concepts.items() if score.present]
        text = self.text if len(self.text) <= 60 else f"{self.text[:59]}…"
        return f"ToxicityResult({text!r}, toxicity={self.toxicity:.3f}, toxic={self.toxic}, present={present})"

    def __str__(self) -> str:
        from conceptx_hub.toxicity.views import plain_view

        return plain_view(self)

    def __rich__(self) -> "RenderableType":
        from conceptx_hub.toxicity.views import terminal_view

        return terminal_view(self)

    def _repr_html_(self) -> str:
        from conceptx_hub.toxicity.views import html_view

        return html_view(self)
