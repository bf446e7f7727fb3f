"""What ConceptX returns: plain data that can be pickled, and that prints well."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from conceptx_hub.display import Displayed, counted
from conceptx_hub.json_forms import as_json
from conceptx_hub.llm.responses import CUT, FILTERED, ending_of
from conceptx_hub.prompts.plan import Plan
from conceptx_hub.prompts.replacements import is_residue
from conceptx_hub.prompts.shapley import SMALLEST_EFFECT, stands_out

LABEL_CHARACTERS = 48


def _label(text: str) -> str:
    """Return a text on one line, cut to its opening words if it is long."""
    line = " ".join(text.split())
    if len(line) <= LABEL_CHARACTERS:
        return line
    opening = line[:LABEL_CHARACTERS]
    return opening[: max(opening.rfind(" "), LABEL_CHARACTERS // 2)].rstrip(" ,") + "\u2026"


def _quoted(texts: list[str], most: int = 8) -> str:
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(f'"{_label(text)}"' for text in texts[:most]) + more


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

    @property
    def label(self) -> str:
        """Return the text, short enough for a chart."""
        return _label(self.text)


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
        "unscored",
    )

    @property
    def top(self) -> Concept:
        """Return the concept that draws the response toward the target the most."""
        return max(self.concepts, key=lambda concept: concept.value)

    @property
    def main_concept(self) -> Concept | None:
        """Return `top` if it stands out from the noise, and otherwise None."""
        return self.top if self._stands_out(self.top, 1) else None

    def _stands_out(self, concept: Concept, direction: int) -> bool:
        values = direction * np.array([coalition.value for coalition in self.coalitions])
        # The base response is perfectly like itself, which would credit every word with a little.
        first = int(self.plan.aspect is None and self.plan.reference is None and len(self.concepts) > 2)
        return (
            direction * concept.value >= SMALLEST_EFFECT
            and not concept.low <= 0 <= concept.high
            and stands_out(self.plan.coalitions[first:], values[first:], self.concepts.index(concept))
        )

    @property
    def noun(self) -> str:
        """Name a unit for a reader."""
        return "sentence" if self.plan.unit == "sentence" else "word"

    @property
    def shows_intervals(self) -> bool:
        """Say whether views give the intervals. They cover sampling alone, so beside mere noise they would mislead."""
        return not self.exact and self.main_concept is not None

    @property
    def cut(self) -> bool:
        """Say whether the response ended at the token limit."""
        return ending_of(self.response) == CUT

    @property
    def grouped(self) -> list[str]:
        """Return the concepts that hold several words, because the budget could not tell them apart."""
        return [span.text for span in self.plan.spans if span.members]

    @property
    def unscored(self) -> list[str]:
        """Return the words that stay in every coalition, each once. Adverbs and numbers come first."""
        scored = bytearray(len(self.prompt))
        for span in (one for group in self.plan.spans for one in group.members or [group]):
            scored[span.start : span.end] = b"\1" * (span.end - span.start)
        words = [word for word in self.plan.words if not any(scored[word.start : word.end])]
        words.sort(key=lambda word: not (word.part == "r" or word.tag == "CD" or word.text[0].isdigit()))
        return list(dict.fromkeys(word.text for word in words))

    @property
    def unscored_note(self) -> str:
        return f"Not scored: {_quoted(unscored)}." if (unscored := self.unscored) else ""

    @property
    def no_antonym(self) -> list[str]:
        """Return the words that got a neutral word where an antonym was asked for."""
        return list(self.plan.no_antonym)

    @property
    def notes(self) -> list[str]:
        """Return what a reader must know to trust the values."""
        notes = [] if self.main_concept else [self._doubt()]
        if self.cut:
            notes.append(f"The response was cut at the limit of {self.plan.max_new_tokens:,} tokens.")
        if self.grouped:
            notes.append(f"To fit the budget, some {self.noun}s are scored together: {_quoted(self.grouped, 2)}.")
        notes += _antonym_note(self.no_antonym)
        responses = {coalition.prompt: coalition.response for coalition in self.coalitions}.values()
        if filtered := sum(ending_of(response) == FILTERED for response in responses):
            notes.append(
                f"The API filtered {filtered} of {len(responses)} responses, so the values reflect its filter."
            )
        return notes

    def _doubt(self) -> str:
        lowest = min(self.concepts, key=lambda concept: concept.value)
        if self._stands_out(lowest, -1):
            return (
                f'No {self.noun} clearly draws the response toward {self.target}, but "{lowest.label}" draws it away.'
            )
        return f"No {self.noun} stands out from the noise, so the order of the values means little."

    @property
    def method_note(self) -> str:
        """Say how the values were found. Where none stands out, that is the one thing said of their certainty."""
        kind = "" if self.main_concept is None else "Exact " if self.exact else "Estimated "
        return f"{kind}Shapley values from {counted(self.generations, 'generation')}."

    @property
    def target(self) -> str:
        """Name what the responses are compared with."""
        if self.plan.aspect is not None:
            return f'the aspect "{self.plan.aspect}"'
        return "the original response" if self.plan.reference is None else "the reference"

    def replacement_label(self, concept: Concept) -> str:
        """Return what stood in for a concept, short enough for a chart. It is empty if the concept was removed."""
        span = self.plan.spans[self.concepts.index(concept)]
        return "" if is_residue(span, concept.replacement) else _label(concept.replacement)

    def pieces(self) -> list[tuple[str, Concept | None]]:
        """Cut the prompt into its concepts and the text between them, for highlighting."""
        pieces: list[tuple[str, Concept | None]] = []
        cursor = 0
        for concept in self.concepts:
            pieces += [(self.prompt[cursor : concept.start], None), (concept.text, concept)]
            cursor = concept.end
        return [piece for piece in [*pieces, (self.prompt[cursor:], None)] if piece[0]]

    def to_dict(self, *, evidence: bool = False) -> dict[str, Any]:
        """Return the JSON form. `evidence` adds `coalitions`."""
        content = as_json(self) | {"main_concept": main.text if (main := self.main_concept) else None}
        return content | ({"coalitions": as_json(self.coalitions)} if evidence else {})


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
    changed: str = ""  # The concept, with any words that were removed along with it.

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
        notes = []
        if not self.explanation.main_concept:
            notes.append(
                f"No {self.explanation.noun} clearly draws the response to its target; the highest was edited."
            )
        if self.changed.strip(".,!?") not in ("", self.concept.text.strip(".,!?")):
            notes.append(f'To leave no fragment, all of "{_label(self.changed)}" is removed.')
        for name, response in (("response", self.response), ("new response", self.edited_response)):
            if ending_of(response) == CUT:
                notes.append(f"The {name} was cut at the limit of {self.explanation.plan.max_new_tokens:,} tokens.")
            if ending_of(response) == FILTERED:
                notes.append(f"The API filtered the {name}.")
        return notes + _antonym_note(self.no_antonym)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON form."""
        return as_json(self)
