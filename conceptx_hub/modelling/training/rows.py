"""Training rows, to be read in any order: in memory, or on disk when there may be millions.

Labels are [rows, outputs], the verdict's first, with NaN for unknown.
"""

import hashlib
import sqlite3
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from conceptx_hub.data.corpus import Corpus

VALIDATION_ROWS = 4000


class Rows(Protocol):
    @property
    def weights(self) -> np.ndarray:
        """How often each row is read in an epoch, on average."""
        ...

    def take(self, rows: Sequence[int]) -> tuple[list[str], np.ndarray]:
        """Return some rows' texts and labels."""
        ...

    def digest(self) -> str: ...


class CorpusRows:
    def __init__(self, corpus: Corpus, concepts: Sequence[str]) -> None:
        self._texts, self.digest = corpus.texts, corpus.digest
        self._labels = np.column_stack([corpus.toxicity, corpus.fractions(concepts)])
        self.weights = np.ones(len(corpus))

    def take(self, rows: Sequence[int]) -> tuple[list[str], np.ndarray]:
        return [self._texts[row] for row in rows], self._labels[list(rows)]


class SpooledRows:
    """Rows in a temporary database, which the system removes even if the run is killed."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE rows (id INTEGER PRIMARY KEY, text TEXT, labels BLOB)")
        self._weights = array("f")
        self._digest = hashlib.sha256()

    def add(self, text: str, labels: Sequence[float], weight: float) -> None:
        packed = array("d", labels).tobytes()
        self._database.execute("INSERT INTO rows VALUES (?, ?, ?)", (len(self._weights), text, packed))
        self._weights.append(weight)
        self._digest.update(f"{text}\0{weight}".encode() + packed)

    @property
    def weights(self) -> np.ndarray:
        return np.frombuffer(self._weights, np.float32)

    def take(self, rows: Sequence[int]) -> tuple[list[str], np.ndarray]:
        found = [
            self._database.execute("SELECT text, labels FROM rows WHERE id = ?", (row,)).fetchone() for row in rows
        ]
        return [text for text, _ in found], np.array([np.frombuffer(labels) for _, labels in found])

    def digest(self) -> str:
        return self._digest.hexdigest()


def draw(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return one epoch's row numbers, shuffled. A row of weight 2.5 is there two or three times."""
    order = np.empty(round(weights.sum(dtype=float)), np.int32)
    # Evenly spaced marks along the running total give every epoch the same length. Blocks keep memory flat.
    filled, total = 0, rng.random()
    for start in range(0, len(weights), 65_536):
        ends = total + np.cumsum(weights[start : start + 65_536], dtype=float)
        picks = np.repeat(np.arange(len(ends)) + start, np.diff(np.floor(np.r_[total, ends])).astype(int))
        picks = picks[: len(order) - filled]
        order[filled : filled + len(picks)] = picks
        filled, total = filled + len(picks), ends[-1]
    order[filled:] = weights.argmax()
    rng.shuffle(order)
    return order


def epoch_order(weights: np.ndarray, seed: int, epoch: int) -> np.ndarray:
    return draw(weights, np.random.default_rng([seed, epoch]))


def within(rows: np.ndarray, ranges: Sequence[range]) -> np.ndarray:
    """Say which row numbers lie in one of some ranges, which are in order and do not overlap."""
    return np.searchsorted([edge for one in ranges for edge in (one.start, one.stop)], rows, "right") % 2 == 1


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
    untaught: list[range] = field(default_factory=list)  # Training rows that are kept from teachers.
    foreign: list[range] = field(default_factory=list)  # Training rows that an English teacher cannot read.
    lines: np.ndarray | None = None  # Each training row's line (see own_lines.py), if any set draws its own.
    flagging_guessed: bool = False  # By the concepts' names, where no recipe file chose them.
