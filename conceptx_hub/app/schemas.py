"""The API's replies, from which Gradio writes its JSON schemas. The keys are those of each result's `to_dict`."""

from typing import Literal, TypedDict

Kind = Literal["remove", "neutral", "antonym"]


class ConceptScore(TypedDict):
    probability: float
    present: bool
    gradient: float
    contribution: float


class WordScore(TypedDict):
    text: str
    start: int
    end: int
    score: float
    concepts: dict[str, float]


class Toxicity(TypedDict):
    text: str
    toxicity: float
    toxic: bool
    concepts: dict[str, ConceptScore]
    words: list[WordScore]
    main_concept: str | None
    reason: str
    warnings: list[str]


class Concept(TypedDict):
    text: str
    start: int
    end: int
    replacement: str
    value: float
    low: float
    high: float
    share: float


class Coalition(TypedDict):
    kept: list[int]
    prompt: str
    response: str
    value: float


class Explanation(TypedDict, total=False):
    """`coalitions` and `skipped` come only when evidence is asked for."""

    prompt: str
    response: str
    exact: bool
    generations: int
    concepts: list[Concept]
    main_concept: str | None
    cut: bool
    grouped: list[str]
    no_antonym: list[str]
    notes: list[str]
    coalitions: list[Coalition]
    skipped: list[str]


class Steering(TypedDict):
    prompt: str
    response: str
    concept: Concept
    edited_prompt: str
    edited_response: str
    before: float
    after: float
    shift: float
    generations: int
    notes: list[str]


class Source(TypedDict):
    message: int
    part: int | None
    role: str
    start: int
    end: int
    text: str
    passage: int
    name: str | None
    value: float
    alone: float | None
    needed: float | None
    top: bool
    repeated: bool
    held: bool


class Total(TypedDict):
    message: int
    role: str
    sources: list[int]
    value: float


class Trace(TypedDict):
    response: str
    statement: str
    start: int
    end: int
    method: str
    model: str
    evaluations: int
    supported: bool
    unsupported_words: list[str]
    summary: str
    notes: list[str]
    sources: list[Source]
    passages: list[Total]
    messages: list[Total]
