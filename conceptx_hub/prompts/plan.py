"""Everything about an explanation that is settled before the LLM runs: checks, concepts and coalitions."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from conceptx_hub.checks import check_range, check_text
from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.protocol import MAX_NEW_TOKENS
from conceptx_hub.prompts.concepts import (
    Span,
    find_concepts,
    find_sentences,
    find_words,
    locate_concepts,
    name_key,
    occurrences,
)
from conceptx_hub.prompts.editing import edit_prompt, edit_sentences
from conceptx_hub.prompts.grouping import group_concepts
from conceptx_hub.prompts.replacements import check_kind, lacking_antonyms, replacement_for
from conceptx_hub.prompts.shapley import all_coalitions, sample_coalitions, smallest_budget

MAX_BUDGET = 4096
# Sent when every word is gone. Many APIs refuse a blank prompt, and the values need a real response to start from.
NOTHING = "..."
_FINDERS = {"concept": find_concepts, "word": find_words, "sentence": find_sentences}
UNITS = tuple(_FINDERS)

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, kw_only=True)
class Settings:
    """The arguments of `ConceptX.explain` that can be checked without a prompt."""

    aspect: str | None = None
    reference: str | None = None
    replace: str = "remove"
    system: str | None = None
    budget: int = 64
    max_new_tokens: int = 48
    seed: int = 0
    unit: str = "concept"
    question: str | None = None

    def __post_init__(self) -> None:
        for name, text in (
            ("aspect", self.aspect),
            ("reference", self.reference),
            ("system prompt", self.system or None),
            ("question", self.question),
        ):
            if text is not None:
                check_text(name, text)
        if self.aspect is not None and self.reference is not None:
            raise ConceptXError("Give an aspect or a reference, not both.")
        if self.system and self.question is not None:
            raise ConceptXError("With a question, the prompt is the system prompt, so there cannot be another.")
        if self.unit not in UNITS:
            raise ConceptXError(f"Unknown unit {repr(self.unit)[:40]}; choose from {', '.join(UNITS)}.")
        check_kind(self.replace, self.unit)
        check_range("budget", self.budget, 2, MAX_BUDGET)
        check_range("max_new_tokens", self.max_new_tokens, 1, MAX_NEW_TOKENS)
        check_range("seed", self.seed, 0, 2**63)


@dataclass(frozen=True, eq=False)
class Plan(Settings):
    """A checked request, with the prompt that each coalition makes. The first coalition keeps every concept."""

    prompt: str
    spans: tuple[Span, ...]
    replacements: tuple[str, ...]
    no_antonym: tuple[str, ...]
    coalitions: np.ndarray
    prompts: tuple[str, ...]
    words: tuple[Span, ...]  # Scored or not. Empty when the units are sentences.

    @property
    def exact(self) -> bool:
        return len(self.coalitions) == 2 ** len(self.spans)

    @property
    def requests(self) -> list[str]:
        """Return the prompts that the LLM will get."""
        return list(dict.fromkeys(self.prompts))

    @property
    def generations(self) -> int:
        return len(self.requests)


def edited_prompt(prompt: str, edits: Iterable[tuple[int, int, str]], unit: str = "concept") -> str:
    """Return the prompt to send after these edits."""
    return never_blank((edit_sentences if unit == "sentence" else edit_prompt)(prompt, edits))


def never_blank(prompt: str) -> str:
    return prompt if prompt.strip() else NOTHING


def plan_explanation(
    prompt: str, *, replacements: Mapping[str, str] | None = None, concepts: Sequence[str] | None = None, **options: Any
) -> Plan:
    """Check the arguments of `ConceptX.explain` and choose its coalitions. Neither the LLM nor the embedder runs."""
    prompt, settings = check_text("prompt", prompt), Settings(**options)
    found = find_spans(prompt, concepts, settings.unit)
    chosen = _chosen_replacements(replacements or {}, prompt, found)
    wanted = {*chosen, *name_key(settings.aspect or "").split()}
    spans = found if concepts else group_concepts(prompt, found, _affordable(settings.budget), wanted)
    by_sentence = settings.unit == "sentence"
    stand_ins = [
        _sentence_stand_in(span, chosen) if by_sentence else replacement_for(span, settings.replace, chosen)
        for span in spans
    ]
    no_antonym = lacking_antonyms(spans, chosen) if settings.replace == "antonym" else ()
    coalitions, prompts = choose_coalitions(prompt, spans, stand_ins, settings.budget, settings.seed, settings.unit)
    words = () if by_sentence else tuple(find_words(prompt))
    return Plan(prompt, tuple(spans), tuple(stand_ins), tuple(no_antonym), coalitions, prompts, words, **vars(settings))


def find_spans(prompt: str, concepts: Sequence[str] | None, unit: str = "concept") -> list[Span]:
    """Return the concepts that the user named, or else the units found in the prompt."""
    if not concepts:
        if found := _FINDERS[unit](prompt):
            return found
        raise ConceptXError("The prompt has no words to explain.")
    if unit != "concept":
        raise ConceptXError(f"Name the concepts or score every {unit}, not both.")
    if isinstance(concepts, str) or not all(isinstance(name, str) for name in concepts):
        raise ConceptXError("concepts must be a list of words or phrases.")
    return locate_concepts(prompt, concepts)


def choose_coalitions(
    prompt: str, spans: Sequence[Span], stand_ins: Sequence[str], budget: int, seed: int, unit: str = "concept"
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return every coalition and its prompt if the budget allows, or else a sample."""

    def prompts_of(coalitions: np.ndarray) -> tuple[str, ...]:
        edits = [(span.start, span.end, stand_in) for span, stand_in in zip(spans, stand_ins, strict=True)]
        return tuple(edited_prompt(prompt, [edits[at] for at in np.flatnonzero(~kept)], unit) for kept in coalitions)

    players = len(spans)
    # Coalitions can share a prompt ("very very"), so a few more of them than the budget may still fit.
    if 2**players <= 2 * budget + 2:
        coalitions = all_coalitions(players)
        prompts = prompts_of(coalitions)
        if len(set(prompts)) <= budget:
            return coalitions, prompts
    if budget < smallest_budget(players):
        raise ConceptXError(f"{players} concepts need a budget of at least {smallest_budget(players)}, not {budget}.")
    coalitions = sample_coalitions(players, budget, np.random.default_rng(seed))
    return coalitions, prompts_of(coalitions)


def _chosen_replacements(replacements: Mapping[str, str], prompt: str, spans: Sequence[Span]) -> dict[str, str]:
    """Key the user's replacements by concept. One table may serve many prompts, so it may name absent words."""
    names = {name_key(span.text) for span in spans}
    for name, stand_in in replacements.items():
        if stand_in != "":
            check_text("replacement", stand_in)
        check_text("name of a replaced concept", name)
        if name_key(name) not in names and occurrences(prompt, name):
            raise ConceptXError(f"{name[:60]!r} has a replacement but is not a concept of the prompt; name it as one.")
    if replacements and names.isdisjoint(map(name_key, replacements)):
        logger.warning("None of the words that have a replacement is in the prompt.")
    return {name_key(name): stand_in for name, stand_in in replacements.items()}


def _sentence_stand_in(span: Span, chosen: Mapping[str, str]) -> str:
    return " ".join(filter(None, (chosen.get(name_key(one.text)) for one in span.members or [span])))


def _affordable(budget: int) -> int:
    """Return how many concepts a budget can tell apart: all exactly, or at three generations or more for each."""
    return max(int(budget).bit_length() - 1, min(budget // 3, (budget - 6) // 2))
