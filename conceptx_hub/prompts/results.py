"""What ConceptX returns: plain data that can be pickled, and that prints well."""

from dataclasses import asdict, dataclass, field
from typing import Any

from conceptx_hub.display import templates
from conceptx_hub.prompts import terminal
from conceptx_hub.prompts.plan import Plan


@dataclass(frozen=True)
class Concept:
    """One occurrence of a concept: `prompt[start:end]` is `text`."""

    text: str
    start: int
    end: int
    replacement: str  # Empty when the concept is removed.
    value: float  # The signed Shapley value, in units of cosine similarity.
    low: float
    high: float
    share: float


@dataclass(frozen=True)
class Coalition:
    """One piece of evidence. `kept` holds positions in `Explanation.concepts`."""

    kept: list[int]
    prompt: str
    response: str
    value: float


@dataclass(frozen=True)
class Explanation:
    """How much each concept draws the response toward the target.

    `low` and `high` bound, with 95% confidence, the value that every coalition together would give under the same
    decoding. They equal the value when `exact` is true.
    """

    prompt: str
    response: str
    exact: bool
    generations: int
    concepts: list[Concept]
    coalitions: list[Coalition] = field(repr=False)
    plan: Plan = field(repr=False, compare=False)

    @property
    def top(self) -> Concept:
        """Return the concept that draws the response toward the target the most."""
        return max(self.concepts, key=lambda concept: concept.value)

    @property
    def skipped(self) -> list[str]:
        """Return the concepts that the budget could not cover. They stay in every prompt."""
        return [span.text for span in self.plan.skipped]

    @property
    def target(self) -> str:
        """Name what the responses are compared with."""
        if self.plan.aspect is not None:
            return f'the aspect "{self.plan.aspect}"'
        return "the base response" if self.plan.reference is None else "the reference"

    def pieces(self) -> list[tuple[str, Concept | None]]:
        """Cut the prompt into its concepts and the text between them, for highlighting."""
        pieces: list[tuple[str, Concept | None]] = []
        cursor = 0
        for concept in self.concepts:
            pieces += [(self.prompt[cursor : concept.start], None), (concept.text, concept)]
            cursor = concept.end
        return [piece for piece in [*pieces, (self.prompt[cursor:], None)] if piece[0]]

    def to_dict(self, *, evidence: bool = False) -> dict[str, Any]:
        """Return the JSON form. `evidence` adds `coalitions` and `skipped`."""
        content = {
            "prompt": self.prompt,
            "response": self.response,
            "exact": self.exact,
            "generations": self.generations,
            "concepts": [asdict(concept) for concept in self.concepts],
        }
        if evidence:
            content |= {"coalitions": [asdict(coalition) for coalition in self.coalitions], "skipped": self.skipped}
        return content

    def __rich__(self) -> Any:
        return terminal.explanation_view(self)

    def __str__(self) -> str:
        return terminal.plain_text(self)

    def _repr_html_(self) -> str:
        return templates(__package__).get_template("explanation.html").render(result=self)


@dataclass(frozen=True)
class Steering:
    """The responses before and after one concept is edited, and each one's similarity to the target."""

    prompt: str
    response: str
    concept: Concept  # Its `replacement` is the edit that was made.
    edited_prompt: str
    edited_response: str
    before: float
    after: float
    generations: int  # With the explanation's.
    explanation: Explanation = field(repr=False)

    @property
    def shift(self) -> float:
        """Return the change in similarity; below 0, the edit moved the response away from the target."""
        return self.after - self.before

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON form."""
        return {
            "prompt": self.prompt,
            "response": self.response,
            "concept": asdict(self.concept),
            "edited_prompt": self.edited_prompt,
            "edited_response": self.edited_response,
            "before": self.before,
            "after": self.after,
            "shift": self.shift,
            "generations": self.generations,
        }

    def __rich__(self) -> Any:
        return terminal.steering_view(self)

    def __str__(self) -> str:
        return terminal.plain_text(self)

    def _repr_html_(self) -> str:
        return templates(__package__).get_template("steering.html").render(result=self)
