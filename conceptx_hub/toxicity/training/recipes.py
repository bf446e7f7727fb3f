"""Named sets of training settings."""

from dataclasses import dataclass, replace
from typing import Any

from conceptx_hub.errors import ConceptXError

DEFAULT_BASE = "FacebookAI/roberta-base"


@dataclass(frozen=True)
class Recipe:
    """How to train a pair."""

    name: str
    adapter_rank: int | None  # None fine-tunes every weight.
    soft_labels: bool  # Learn the raters' fraction itself, rather than a class-weighted yes or no.
    concept_loss: float  # Weight of a side loss that keeps the concepts readable in the trunk.
    epochs: int
    concept_epochs: int
    batch_size: int
    learning_rate: float
    concept_learning_rate: float
    patience: int
    window: int  # The most tokens that the pair reads at once.
    balanced_rows: tuple[int, int, int] | None = None  # Train, validation and test samples.
    seed: int = 0


RECIPES = {
    "adapter": Recipe(
        name="adapter",
        adapter_rank=16,
        soft_labels=True,
        concept_loss=0.5,
        epochs=2,
        concept_epochs=4,
        batch_size=24,
        learning_rate=1e-3,
        concept_learning_rate=1e-4,
        patience=3,
        window=256,
    ),
    "paper": Recipe(
        name="paper",
        adapter_rank=None,
        soft_labels=False,
        concept_loss=0.0,
        epochs=3,
        concept_epochs=5,
        batch_size=64,
        learning_rate=2e-5,
        concept_learning_rate=2e-5,
        patience=3,
        window=512,
        balanced_rows=(36_000, 4_000, 10_000),
    ),
}


def choose_recipe(name: str, **changes: Any) -> Recipe:
    """Return a named recipe with each setting that is not None changed."""
    if name not in RECIPES:
        raise ConceptXError(f"Unknown recipe '{name}'. Choose from: {', '.join(RECIPES)}.")
    return replace(RECIPES[name], **{key: value for key, value in changes.items() if value is not None})
