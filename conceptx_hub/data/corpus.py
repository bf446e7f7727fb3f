"""Labelled texts in memory."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from conceptx_hub.checks import MAX_CHARACTERS, text_problem
from conceptx_hub.display import counted
from conceptx_hub.errors import ConceptXError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Origin:
    """How a corpus was read from its table."""

    columns: dict[str, str] = field(default_factory=dict)  # The names of the "text" and the "label".
    numbers: NDArray[np.int64] | None = None  # Each row's place among the table's data rows, from 1.
    skipped: dict[str, list[int]] = field(default_factory=dict)  # Row numbers, by what such rows have.
    rule: str = "A label above 0.5 is toxic."  # What the labels were taken to mean, in a sentence.
    labels: NDArray[np.object_] | None = None  # Each row's label as it was written. Equal ones share one string.


@dataclass(frozen=True)
class Corpus:
    """Texts with the fraction of raters who found each toxic, and who chose each concept (NaN if unrated)."""

    texts: list[str]
    toxicity: NDArray[np.float64]
    concepts: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    origin: Origin = field(default_factory=Origin)

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: "Corpus") -> "Corpus":
        names = list(self.concepts | other.concepts)
        fractions = np.vstack([self.fractions(names), other.fractions(names)])
        toxicity = np.concatenate([self.toxicity, other.toxicity])
        return Corpus(self.texts + other.texts, toxicity, dict(zip(names, fractions.T, strict=True)))

    @property
    def row_numbers(self) -> NDArray[np.int64]:
        return np.arange(1, len(self) + 1) if self.origin.numbers is None else self.origin.numbers

    @property
    def toxic(self) -> NDArray[np.bool_]:
        return self.toxicity > 0.5

    @property
    def decided(self) -> NDArray[np.bool_]:
        """Rows on which the raters did not split evenly."""
        return self.toxicity != 0.5

    @property
    def clear_cut(self) -> NDArray[np.bool_]:
        """Rows that most raters, or none, found toxic."""
        return self.toxic | (self.toxicity == 0)

    def fractions(self, names: Sequence[str]) -> NDArray[np.float64]:
        """Return the concept labels as [rows, concepts]."""
        columns = [self.concepts.get(name, np.full(len(self), np.nan)) for name in names]
        return np.array(columns, dtype=float).reshape(len(names), len(self)).T

    def select(self, rows: ArrayLike) -> "Corpus":
        """Return the rows picked by a mask or by their numbers."""
        picked = np.arange(len(self))[np.asarray(rows)] if np.size(rows) else np.arange(0)
        concepts = {name: values[picked] for name, values in self.concepts.items()}
        labels = None if self.origin.labels is None else self.origin.labels[picked]
        origin = replace(self.origin, numbers=self.row_numbers[picked], labels=labels)
        return Corpus([self.texts[row] for row in picked], self.toxicity[picked], concepts, origin)

    def leave_out(self, mask: ArrayLike, having: str) -> "Corpus":
        """Return the other rows, with a record that these were skipped for having, say, "no label"."""
        mask = np.asarray(mask, dtype=bool)
        if not mask.any():
            return self
        skipped = self.origin.skipped | {having: self.row_numbers[mask].tolist()}
        return replace(self, origin=replace(self.origin, skipped=skipped)).select(~mask)

    def scorable(self, limit: int = MAX_CHARACTERS) -> "Corpus":
        """Return the rows that a model can read, with a record of the others."""
        short = self.leave_out([len(text) > limit for text in self.texts], f"over {limit:,} characters")
        usable = short.leave_out([bool(text_problem(text)) for text in short.texts], "text that is not valid Unicode")
        if len(usable) < len(self):
            problem = f"over {limit:,} characters, or not valid Unicode"
            if not len(usable):
                raise ConceptXError(f"Every labelled text is {problem}.")
            logger.warning("Skipped %s whose text is %s.", counted(len(self) - len(usable)), problem)
        return usable

    def sample(self, rows: int, seed: int) -> "Corpus":
        """Return at most `rows` random rows, in their order."""
        return self.select(np.sort(np.random.default_rng(seed).permutation(len(self))[:rows]))

    def balanced(self, rows: int, seed: int) -> "Corpus":
        """Return at most `rows` clear-cut rows, half of them toxic."""
        toxic, benign = self.select(self.toxic), self.select(self.toxicity == 0)
        half = min(rows // 2, len(toxic), len(benign))
        return toxic.sample(half, seed) + benign.sample(half, seed)

    def digest(self) -> str:
        """Return a SHA-256 of the texts and labels."""
        digest = hashlib.sha256("\0".join(self.texts).encode(errors="replace"))
        digest.update(np.column_stack([self.toxicity, self.fractions(sorted(self.concepts))]).tobytes())
        return digest.hexdigest()
