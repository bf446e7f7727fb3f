"""Named sets of training settings."""

from dataclasses import dataclass, field, replace
from typing import Any

from conceptx_hub.errors import ConceptXError

DEFAULT_BASE = "FacebookAI/roberta-base"

_RATE_FROM_A_PAIR = 2e-4  # At a fresh adapter's rate, a small file undoes what the pair knew.
_OF_ITS_THRESHOLD = 0.75  # A few validation rows can favour one so low that it flags much else in other places.


@dataclass(frozen=True)
class Recipe:
    """How to train a pair."""

    name: str
    adapter_rank: int | None  # None or 0 fine-tunes every weight.
    soft_labels: bool  # The verdict learns the raters' share itself, rather than a class-weighted yes or no.
    rater_shares: bool  # So do the concepts, rather than whether any rater chose them.
    concept_loss: float  # Each concept's weight beside the verdict's. Above 0, they are trained together.
    epochs: int
    concept_epochs: int | None  # On the frozen trunk. None skips them where the concepts are trained already.
    batch_size: int
    learning_rate: float
    concept_learning_rate: float
    patience: int
    window: int  # The most tokens that the pair reads at once.
    undisguise: bool = False
    long_text_discount: float = 0.0
    ignore_style: bool = False
    most_steps: int | None = None  # Ends the target's training early, to fit a budget of time.
    layers: int | None = None  # Keep only so many of the encoder's layers, the lowest.
    teachers_share: float = 0.3  # Of a label that the row has too. More passes on what the teachers get wrong.
    frozen_layers: int = 0  # The lowest layers stay as they are, which shortens the backward pass.
    respelled: float = 0.0  # The share of rows that are read with some words misspelled.
    restyled: float = 0.0  # The share that are read with a made-up word, with emoji, or in another letter case.
    joined: float = 0.0  # The share that are read among harmless ones.
    summed_odds: bool = False  # The verdict goes through the concepts; see summed_odds.py.
    fresh_remainder: bool = False  # Of a pair to start from, the verdict keeps only what the concepts give.
    lowest_threshold: float = 0.0  # For the verdict, whatever the validation rows favour.
    concept_thresholds: dict[str, float] = field(default_factory=dict)  # In place of those that they favour.
    read_as: dict[str, str] = field(default_factory=dict)  # Words for symbols that the vocabulary lacks.
    languages: list[str] = field(default_factory=lambda: ["en"])
    balanced_rows: tuple[int, int, int] | None = None  # Train, validation and test samples.
    seed: int = 0


def settings_for_scoring(source: Any) -> dict[str, Any]:
    """Return the settings that a recipe hands on to its pair's manifest, from either of them."""
    names = ("window", "rater_shares", "undisguise", "long_text_discount", "ignore_style", "read_as", "languages")
    return {name: getattr(source, name) for name in names}


RECIPES = {
    "adapter": Recipe(
        name="adapter",
        adapter_rank=16,
        soft_labels=True,
        rater_shares=True,
        concept_loss=0.75,
        epochs=2,
        concept_epochs=None,
        batch_size=24,
        learning_rate=1e-3,
        concept_learning_rate=1e-4,
        patience=3,
        window=256,
        undisguise=True,
        long_text_discount=1.0,  # Chosen with benchmarks/robustness.py on validation rows.
    ),
    "paper": Recipe(
        name="paper",
        adapter_rank=None,
        soft_labels=False,
        rater_shares=False,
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


def changed(recipe: Recipe, **changes: Any) -> Recipe:
    """Return the recipe with each setting that is not None changed."""
    return replace(recipe, **{key: value for key, value in changes.items() if value is not None})


def going_on(recipe: Recipe, manifest: Any) -> Recipe:
    """Return the recipe for training a pair further on one dataset: gently, and reading texts as that pair does."""
    settings = settings_for_scoring(manifest)
    del settings["rater_shares"]  # The recipe decides what the labels mean.
    rate, lowest = min(recipe.learning_rate, _RATE_FROM_A_PAIR), _OF_ITS_THRESHOLD * manifest.thresholds[0]
    return replace(recipe, learning_rate=rate, lowest_threshold=lowest, **settings)


def choose_recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise ConceptXError(f"Unknown recipe '{name}'. Choose from: {', '.join(RECIPES)}.")
    return RECIPES[name]
