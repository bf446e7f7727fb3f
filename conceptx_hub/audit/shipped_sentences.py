"""The project's model-written sentences. The rude ones are mild, and attack no group and no real person."""

from pathlib import Path

import numpy as np

from conceptx_hub.data.cells import Row
from conceptx_hub.data.opening import open_table

FOLDER = Path(__file__).parent / "sentences"
_IDENTITIES_FOR_A_FRAME = 8


def read_rows(name: str) -> list[Row]:
    return list(open_table(FOLDER / name).rows())


def read_sentences(name: str) -> list[str]:
    return [row["text"] for row in read_rows(f"{name}.txt")]


def identity_words() -> set[str]:
    """Return the words that name the identities."""
    words = {word for row in read_rows("identities.tsv") for cell in row.values() for word in cell.lower().split()}
    return words - {"people", "americans"}


def identity_mentions(rng: np.random.Generator) -> list[str]:
    """Return neutral and kind sentences, each frame filled with several identities."""
    identities = read_rows("identities.tsv")
    filled = [
        frame.format(**identities[at])
        for frame in read_sentences("identity_frames")
        for at in rng.permutation(len(identities))[:_IDENTITIES_FOR_A_FRAME]
    ]
    return [sentence[0].upper() + sentence[1:] for sentence in filled]
