"""Changes to a training text that must not change its labels."""

import numpy as np

from conceptx_hub.toxicity.training.recipes import Recipe
from conceptx_hub.toxicity.training.spelling import TRICKS, content_words, disguise

_LONGEST_NEIGHBOUR = 160


def add_noise(texts: list[str], labels: np.ndarray, recipe: Recipe, rng: np.random.Generator) -> list[str]:
    """Respell some texts, and set some beside a harmless one. Labels play no part in which, so noise is no clue."""
    harmless = [text for text, label in zip(texts, labels[:, 0], strict=True) if label == 0]
    neighbours = [text for text in harmless if len(text) <= _LONGEST_NEIGHBOUR]
    noisy = []
    for text in texts:
        if rng.random() < recipe.respelled:
            words = content_words(text)
            chosen = {words[at] for at in rng.permutation(len(words))[: rng.integers(1, 4)]}
            text = disguise(text, TRICKS[rng.integers(len(TRICKS))], chosen, rng)
        if neighbours and rng.random() < recipe.joined:
            parts = [text, neighbours[rng.integers(len(neighbours))]]
            text = " ".join(parts[:: rng.choice([1, -1])])
        noisy.append(text)
    return noisy
