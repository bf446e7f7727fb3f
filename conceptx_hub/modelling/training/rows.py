"""Training rows, to be read in any order.

Labels are [rows, outputs], the verdict's first, with NaN for unknown.
"""

import hashlib
import sqlite3
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from conceptx_hub.data.corpus import Corpus

VALIDATION_ROWS = 4000
_ROWS_IN_A_PART = 8192


class Rows:
    """Rows in a temporary database, since there may be millions. The system removes it even if the run is killed."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE rows (id INTEGER PRIMARY KEY, text TEXT, labels BLOB)")
        self._weights, self._lines = array("f"), bytearray()
        self._digest = hashlib.sha256()

    def __len__(self) -> int:
        return len(self._weights)

    def add(self, text: str, labels: Sequence[float], weight: float = 1.0, line: int = 0) -> None:
        packed = array("d", labels).tobytes()
        self._database.execute("INSERT INTO rows VALUES (?, ?, ?)", (len(self), text, packed))
        self._weights.append(weight)
        self._lines.append(line)
        self._digest.update(f"{text}\0{weight}".encode() + packed)

    @property
    def weights(self) -> np.ndarray:
        """How often each row is read in an epoch, on average."""
        return np.frombuffer(self._weights, np.float32)

    @property
    def lines(self) -> np.ndarray:
        """Each row's line; see `OwnLines`."""
        return np.frombuffer(self._lines, np.uint8)

    def take(self, rows: Iterable[int]) -> tuple[list[str], np.ndarray]:
        """Return some rows' texts and labels."""
        query = "SELECT text, labels FROM rows WHERE id = ?"
        found = [self._database.execute(query, (int(row),)).fetchone() for row in rows]
        return [text for text, _ in found], np.array([np.frombuffer(labels) for _, labels in found])

    def teach(self, rows: np.ndarray, scores: np.ndarray, share: float) -> None:
        """Let teachers' scores for the first outputs fill in unknown labels, and make `share` of the others.

        Labels on a line of their own cannot be blended, so those rows become the teachers' alone.
        """
        for part, taught in zip(in_parts(rows), in_parts(scores), strict=True):
            labels, shares = self.take(part)[1], np.where(self.lines[part, None], 1, share)
            own = labels[:, : taught.shape[1]]
            own[:] = np.where(np.isnan(own), taught, own + shares * (taught - own))
            changes = zip(map(bytes, labels), part.tolist(), strict=True)
            self._database.executemany("UPDATE rows SET labels = ? WHERE id = ?", changes)
        self.lines[rows] = 0
        self._digest.update(scores.tobytes())

    def digest(self) -> str:
        return self._digest.hexdigest()


class CorpusRows(Rows):
    def __init__(self, corpus: Corpus, concepts: Sequence[str]) -> None:
        super().__init__()
        for text, labels in zip(corpus.texts, labels_of(corpus, concepts), strict=True):
            self.add(text, labels)


def labels_of(corpus: Corpus, concepts: Sequence[str]) -> np.ndarray:
    return np.column_stack([corpus.toxicity, corpus.fractions(concepts)])


def in_parts(rows: np.ndarray) -> list[np.ndarray]:
    """Cut an array into parts whose texts fit in memory."""
    return np.split(rows, range(_ROWS_IN_A_PART, len(rows), _ROWS_IN_A_PART))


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
    flagging_guessed: bool = False  # By the concepts' names, where no recipe file chose them.
