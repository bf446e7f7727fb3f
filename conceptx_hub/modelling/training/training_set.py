"""All the data of one training run, wherever it came from."""

from dataclasses import dataclass, field
from typing import Any

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.modelling.training.rows import Rows

VALIDATION_ROWS = 4000


@dataclass(frozen=True)
class TrainingSet:
    concepts: list[str]
    train: Rows
    validation: Corpus  # For choosing the epoch and the thresholds.
    description: dict[str, Any] = field(default_factory=dict)  # For the pair's card.
    scale: Corpus | None = None  # Rows whose raters' shares the probabilities are fitted to.
    toxic_concepts: list[str] = field(default_factory=list)  # A text is as toxic as the strongest of these.
    flagging_concepts: list[str] = field(default_factory=list)
    allows_swearing: bool = False
    ordinary: list[int] = field(default_factory=list)  # The validation rows that stand for real traffic.
