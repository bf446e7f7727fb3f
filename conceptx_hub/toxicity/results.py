"""What `ToxicityExplainer` returns."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from conceptx_hub.display import Displayed
from conceptx_hub.json_forms import as_json
from conceptx_hub.toxicity.text.words import is_filler

Action = Literal["allow", "review", "remove"]


@dataclass(frozen=True, slots=True)
class ConceptScore:
    """One concept's part in a verdict."""

    probability: float
    """Presence: how plainly the text shows this concept, or for some pairs the chance that any rater would name it."""
    present: bool
    gradient: float
    """Sensitivity: how far the verdict's log-odds move if the concept's rise a little. It is not presence."""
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


class Span(NamedTuple):
    """`text[start:end]`"""

    start: int
    end: int


@dataclass(frozen=True, slots=True)
class WhatIf:
    """The verdict on a comment that was scored again without one kind's words or, if `concept` is None, without all."""

    concept: str | None
    removed: list[Span]
    toxicity: float
    toxic: bool


@dataclass(frozen=True, repr=False)
class ToxicityResult(Displayed):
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
    """Why a person should look: "language" (not the model's), "self_harm", or "skipped_abuse" (in a skipped part)."""
    deciding_term: Term | None = None
    """The policy's term that settled the verdict: a blocked one, or an allowed one that cleared the text."""
    rater_shares: bool = False
    """Whether a concept's probability is the share of raters, not the chance that at least one would name it."""
    quoted: dict[str | None, list[Span]] = field(default_factory=dict)
    """Where the reason's quotations are, for each kind that it names. None stands for those of no kind."""
    what_if: list[WhatIf] | None = None
    """Only on request: the verdict without each named kind's words, and last without all the quoted words."""
    language: str | None = None
    """The ISO 639-1 code of the language in which the text starts, or None when unsure."""
    action: Action = "allow"
    """What to do with the text: "allow" it, have a person "review" it, or "remove" it."""
    model: str = ""
    """What scored it, as NAME@FINGERPRINT."""

    JSON_KEYS = (
        *("text", "toxicity", "toxic", "concepts", "words"),
        *("main_concept", "reason", "warnings", "language", "action"),
    )

    @property
    def blocked(self) -> bool:
        """Whether a term that the policy blocks flags the text."""
        return bool(self.deciding_term and self.deciding_term.blocked)

    def quoted_words(self, *concepts: str | None) -> list[WordScore]:
        """Return the words that the reason quotes, for some kinds or for all, less fillers such as "you"."""
        spans = [span for concept in concepts or self.quoted for span in self.quoted.get(concept, ())]
        inside = {at for start, end in spans for at in range(start, end)}
        words = [word for word in self.words if word.start in inside] if inside else []
        return [word for word in words if not is_filler(word.text)] or words

    def top_words(self, count: int = 3) -> list[WordScore]:
        """Return the reason's words, strongest first. If it quotes none, those that push most toward "toxic"."""
        least = 0.25 * max([0.0, *(word.score for word in self.words)])
        words = self.quoted_words() or [word for word in self.words if word.score > least]
        return sorted(words, key=lambda word: -word.score)[:count]

    def to_dict(self) -> dict[str, Any]:
        """Return the keys that `--json` and the web API give."""
        # A long text has thousands of words, for which `as_json` would be slow.
        words = [
            {"text": one.text, "start": one.start, "end": one.end, "score": one.score, "concepts": one.concepts.copy()}
            for one in self.words
        ]
        concepts = {name: {key: getattr(one, key) for key in one.__slots__} for name, one in self.concepts.items()}
        copied = {"concepts": concepts, "words": words, "warnings": list(self.warnings)}
        content = {key: getattr(self, key) for key in self.JSON_KEYS} | copied
        return content | ({} if self.what_if is None else {"what_if": as_json(self.what_if)})

    def __repr__(self) -> str:
        present = [name for name, score in self.concepts.items() if score.present]
        text = self.text if len(self.text) <= 60 else f"{self.text[:59]}…"
        return f"ToxicityResult({text!r}, toxicity={self.toxicity:.3f}, toxic={self.toxic}, present={present})"
