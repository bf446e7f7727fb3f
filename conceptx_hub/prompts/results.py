"""What ConceptX returns: plain data that can be pickled, and that prints well."""

from dataclasses import dataclass, field
from textwrap import shorten
from typing import Any

import numpy as np

from conceptx_hub.display import Displayed
from conceptx_hub.json_forms import as_json
from conceptx_hub.llm.responses import CUT, FILTERED, ending_of
from conceptx_hub.prompts.plan import Plan
from conceptx_hub.prompts.shapley import SMALLEST_EFFECT, stands_out

_NONE_STANDS_OUT = "No word stands out from the noise, so the order of the values means little."


def _quoted(texts: list[str]) -> str:
    return ", ".join(f'"{shorten(text, 60, placeholder=" ...")}"' for text in texts)


def _antonym_note(words: list[str]) -> list[str]:
    return [f"No antonym is known for {_quoted(words)}, so a neutral word stands in."] if words else []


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
class Explanation(Displayed):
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

    JSON_KEYS = (
        "prompt",
        "response",
        "exact",
        "generations",
        "concepts",
        "main_concept",
        "cut",
        "grouped",
        "no_antonym",
        "notes",
    )

    @property
    def top(self) -> Concept:
        """Return the concept that draws the response toward the target the most."""
        return max(self.concepts, key=lambda concept: concept.value)

    @property
    def main_concept(self) -> Concept | None:
        """Return `top` if it stands out from the noise, and otherwise None."""
        values = np.array([coalition.value for coalition in self.coalitions])
        # The base response is perfectly like itself, which would credit every word with a little.
        first = int(self.plan.aspect is None and self.plan.reference is None and len(self.concepts) > 2)
        clear = stands_out(self.plan.coalitions[first:], values[first:], self.concepts.index(self.top))
        return self.top if clear and self.top.value >= SMALLEST_EFFECT else None

    @property
    def cut(self) -> bool:
        """Say whether the response ended at the token limit."""
        return ending_of(self.response) == CUT

    @property
    def grouped(self) -> list[str]:
        """Return the concepts that hold several words, because the budget could not tell them apart."""
        return [span.text for span in self.plan.spans if span.members]

    @property
    def skipped(self) -> list[str]:
        """Return the concepts that were not scored. There are none, since a small budget groups words."""
        return []

    @property
    def no_antonym(self) -> list[str]:
        """Return the words that got a neutral word where an antonym was asked for."""
        return list(self.plan.no_antonym)

    @property
    def notes(self) -> list[str]:
        """Return what a reader must know to trust the values."""
        notes = [] if self.main_concept else [_NONE_STANDS_OUT]
        if self.cut:
            notes.append(f"The response was cut at the limit of {self.plan.max_new_tokens:,} tokens.")
        if self.grouped:
            notes.append(f"To fit the budget, some words are scored together: {_quoted(self.grouped)}.")
        notes += _antonym_note(self.no_antonym)
        responses = {coalition.prompt: coalition.response for coalition in self.coalitions}.values()
        if filtered := sum(ending_of(response) == FILTERED for response in responses):
            notes.append(
                f"The API filtered {filtered} of {len(responses)} responses, so the values reflect its filter."
            )
        return notes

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
        content = as_json(self) | {"main_concept": main.text if (main := self.main_concept) else None}
        return content | ({"coalitions": as_json(self.coalitions), "skipped": self.skipped} if evidence else {})


@dataclass(frozen=True)
class Steering(Displayed):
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
    no_antonym: list[str] = field(default_factory=list)

    JSON_KEYS = (
        "prompt",
        "response",
        "concept",
        "edited_prompt",
        "edited_response",
        "before",
        "after",
        "shift",
        "generations",
        "notes",
    )

    @property
    def shift(self) -> float:
        """Return the change in similarity; below 0, the edit moved the response away from the target."""
        return self.after - self.before

    @property
    def notes(self) -> list[str]:
        """Return what a reader must know to trust the comparison."""
        notes = [] if self.explanation.main_concept else ["No word stands out from the noise; the highest was edited."]
        for name, response in (("response", self.response), ("new response", self.edited_response)):
            if ending_of(response) == CUT:
                notes.append(f"The {name} was cut at the limit of {self.explanation.plan.max_new_tokens:,} tokens.")
            if ending_of(response) == FILTERED:
                notes.append(f"The API filtered the {name}.")
        return notes + _antonym_note(self.no_antonym)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON form."""
        return as_json(self)
