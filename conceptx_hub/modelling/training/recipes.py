"""Named sets of training settings."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import Field

DEFAULT_BASE = "FacebookAI/roberta-base"

_RATE_FROM_A_PAIR = 2e-4  # At a fresh adapter's rate, a small file undoes what the pair knew.
_OF_ITS_THRESHOLD = 0.75  # A few validation rows can favour one so low that it flags much else in other places.

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]
Language = Annotated[str, Field(pattern="^[a-z]{2,3}$")]


@dataclass(frozen=True)
class Settings:
    """What a recipe file may set, and within which limits. The defaults are the `adapter` recipe's."""

    adapter_rank: Annotated[int, Field(ge=0)] | None = 16  # None or 0 fine-tunes every weight.
    layers: Annotated[int, Field(ge=2)] | None = None  # Keep only so many of the encoder's layers, the lowest.
    frozen_layers: Annotated[int, Field(ge=0)] = 0  # The lowest stay as they are, which shortens the backward pass.
    epochs: Count = 2
    most_steps: Count | None = None  # Ends the target's training early, to fit a budget of time.
    batch_size: Count = 24
    learning_rate: Annotated[float, Field(gt=0, lt=1)] = 1e-3
    concept_loss: Annotated[float, Field(gt=0, le=100)] = 0.75  # Each concept's weight beside the verdict's.
    window: Annotated[int, Field(ge=16)] = 256  # The most tokens that the pair reads at once.
    long_text_discount: Annotated[float, Field(ge=0, le=10)] = 1.0  # Chosen with benchmarks/robustness.py.
    ignore_style: bool = False
    teachers_share: Share = 0.3  # Of a label that the row has too. More passes on what the teachers get wrong.
    respelled: Share = 0.0  # The rows that are read with some words misspelled.
    restyled: Share = 0.0  # Those that are read with a made-up word, with emoji, or in another letter case.
    joined: Share = 0.0  # Those that are read among harmless ones.
    summed_odds: bool = False  # The verdict goes through the concepts; see summed_odds.py.
    fresh_remainder: bool = False  # Of a pair to start from, the verdict keeps only what the concepts give.
    lowest_threshold: Annotated[float, Field(ge=0, lt=1)] = 0.0  # For the verdict, whatever validation rows favour.
    concept_thresholds: dict[str, Share] = field(default_factory=dict)  # In place of those that they favour.
    read_as: dict[Annotated[str, Field(min_length=1)], str] = field(default_factory=dict)  # Words for unknown symbols.
    languages: Annotated[list[Language], Field(min_length=1)] = field(default_factory=lambda: ["en"])


@dataclass(frozen=True)
class Recipe(Settings):
    """How to train a pair."""

    name: str = "adapter"
    soft_labels: bool = True  # The verdict learns the raters' share itself, rather than a class-weighted yes or no.
    rater_shares: bool = True  # So do the concepts, rather than whether any rater chose them.
    concept_epochs: int | None = None  # On the frozen trunk. None skips them where the concepts are trained already.
    concept_learning_rate: float = 1e-4
    patience: int = 3
    undisguise: bool = True
    balanced_rows: tuple[int, int, int] | None = None  # Train, validation and test samples.
    seed: int = 0


def settings_for_scoring(source: Any) -> dict[str, Any]:
    """Return the settings that a recipe hands on to its pair's manifest, from either of them."""
    names = ("window", "rater_shares", "undisguise", "long_text_discount", "ignore_style", "read_as", "languages")
    return {name: getattr(source, name) for name in names}


RECIPES = {
    "adapter": Recipe(),
    "paper": Recipe(
        name="paper",
        adapter_rank=None,
        soft_labels=False,
        rater_shares=False,
        concept_loss=0.0,  # The concepts are trained after the verdict, not with it.
        epochs=3,
        concept_epochs=5,
        batch_size=64,
        learning_rate=2e-5,
        concept_learning_rate=2e-5,
        window=512,
        undisguise=False,
        long_text_discount=0.0,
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
