"""What `audit.json` holds, besides its format and version."""

from typing import Any, NotRequired, TypedDict

from conceptx_hub.modelling.evaluation.metrics import Estimate


class Condition(TypedDict):
    rows: int
    concepts: dict[str, dict[str, Estimate]]  # Each concept's means, by measure.


class ErrorRate(Estimate):
    rows: int
    mistakes: int


class Errors(TypedDict):
    """One kind of mistake, among the rows with a word of a set and among the others."""

    with_words: ErrorRate
    without_words: ErrorRate
    self_selected: int
    raised: bool


class Alignment(TypedDict):
    rows: int
    word_counts: dict[str, int]
    bin_edges: list[float]
    concepts: dict[str, dict[str, Any]]  # Each one's `wca`, `histogram` and `examples`.


class WordSet(TypedDict):
    name: str
    words: list[str]
    mistakes: int
    errors: dict[str, Errors]  # For "false_positive" and "false_negative".
    examples: list[dict[str, Any]]
    alignment: Alignment


class GroupErrors(TypedDict):
    """One kind of mistake, in a group and among the other rated rows."""

    group: ErrorRate
    background: ErrorRate
    too_few: bool
    raised: bool


class GroupAuc(Estimate):
    too_few: bool


class GroupFigures(TypedDict):
    name: str
    column: str | None
    rows: int
    left_out: int  # Rows whose cell names no group. Audits of earlier releases lack it.
    errors: dict[str, GroupErrors]  # For "false_positive" and "false_negative".
    aucs: dict[str, GroupAuc]


class RepairCommand(TypedDict):
    audit: str
    options: dict[str, str]
    refusal: NotRequired[str | None]  # Why no repair is offered.


class LearnCommand(TypedDict):
    data: str
    options: dict[str, str]


class Agreement(TypedDict):
    """A concept's probabilities against the data's labels for it."""

    rows: int
    present: int
    correlation: Estimate
    verdict_correlation: float | None
    too_few: bool
    trusted: bool | None  # None if these rows cannot tell.


class AuditContent(TypedDict):
    data: str
    rows: int
    undecided_rows: int
    threshold: float
    concepts: list[str]
    findings: list[str]
    next_steps: list[str]
    conditions: dict[str, Condition]
    sets_from: str
    alignment_on: str
    sets: list[WordSet]
    mistake_fingerprints: list[str]
    # Version 1 lacks the rest.
    columns: NotRequired[dict[str, str]]
    skipped: NotRequired[dict[str, list[int]]]
    model: NotRequired[dict[str, Any]]
    repair: NotRequired[RepairCommand]
    mistakes: NotRequired[list[dict[str, Any]]]  # Each has the keys of MISTAKE_COLUMNS.
    # Earlier releases wrote version 2 without the rest.
    label_rule: NotRequired[str]
    learn: NotRequired[LearnCommand | None]
    agreement: NotRequired[dict[str, Agreement]]
    scores: NotRequired[dict[str, list[Any]]]  # Columns, with an entry for every audited row.
    groups_from: NotRequired[str]
    groups: NotRequired[list[GroupFigures]]
