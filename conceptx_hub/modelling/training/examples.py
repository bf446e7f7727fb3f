"""Deal rows into batches of tokens, a pool at a time, so that memory does not grow with the data."""

import hashlib
import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.modelling.training.checkpoint import Checkpoint
from conceptx_hub.modelling.training.noise import add_noise
from conceptx_hub.modelling.training.prefetch import prefetched
from conceptx_hub.modelling.training.recipes import Recipe
from conceptx_hub.modelling.training.rows import TrainingSet, draw, epoch_order, labels_of
from conceptx_hub.toxicity.networks.models import uncut_copy
from conceptx_hub.toxicity.scoring.batches import pad
from conceptx_hub.toxicity.scoring.preparation import first_window

logger = logging.getLogger(__name__)

_BATCHES_IN_A_POOL = 40

_Pool = tuple[int, list[str], np.ndarray, np.ndarray]  # Its number, texts, labels and lines.


@dataclass(frozen=True)
class Batch:
    ids: list[list[int]]
    labels: np.ndarray  # [rows, outputs], NaN where unknown
    pad_id: int
    lines: np.ndarray  # [rows]; see `OwnLines`

    def select(self, rows: np.ndarray) -> "Batch":
        return Batch([self.ids[row] for row in rows], self.labels[rows], self.pad_id, self.lines[rows])

    def share(self, process: int, processes: int) -> "Batch":
        """Return one process's part. It is never empty, since all processes must step together."""
        return self.select(np.arange(process, len(self.ids), processes) if process < len(self.ids) else np.arange(1))

    def pieces(self, tokens: int) -> list["Batch"]:
        """Return the rows in equal parts, each of about `tokens` tokens at most once padded."""
        count = min(len(self.ids), math.ceil(len(self.ids) * max(map(len, self.ids)) / tokens))
        return list(map(self.select, np.array_split(np.arange(len(self.ids)), count)))

    def tensors(self, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
        """Return the padded token ids, their attention mask, and the labels."""
        arrays = (*pad(self.ids, self.pad_id), self.labels.astype(np.float32))
        ids, mask, labels = (torch.from_numpy(array).to(device) for array in arrays)
        return ids, mask, labels


class Examples:
    """A run's rows as batches. They are the same in each process, and after a resumption."""

    def __init__(self, training_set: TrainingSet, tokenizer: Any, recipe: Recipe) -> None:
        self.training_set, self.train, self.tokenizer, self.recipe = training_set, training_set.train, tokenizer, recipe
        self.steps_in_an_epoch = math.ceil(round(training_set.train.weights.sum(dtype=float)) / recipe.batch_size)
        self._encoder, self._warned = uncut_copy(tokenizer), False
        self._encoder.encode_special_tokens = True  # "</s>" in a text is only text.

    def batches(self, texts: Sequence[str], labels: np.ndarray, lines: np.ndarray | None = None) -> list[Batch]:
        """Group texts by length, so that little is padding."""
        recipe = self.recipe
        ids = first_window(self._encoder, texts, recipe)
        if not self._warned and any(len(one) == recipe.window for one in ids):
            self._warned = True
            logger.warning("Some texts fill the window of %d tokens; training reads no further.", recipe.window)
        if not recipe.rater_shares:
            labels = np.column_stack([labels[:, 0], np.ceil(labels[:, 1:])])
        whole = Batch(
            ids, labels, self.tokenizer.pad_token_id, np.zeros(len(ids), np.uint8) if lines is None else lines
        )
        order = np.argsort(list(map(len, ids)), kind="stable")
        return [whole.select(order[at : at + recipe.batch_size]) for at in range(0, len(order), recipe.batch_size)]

    def epoch(self, number: int, skip: int = 0, *, redeal: bool = True) -> Iterator[Batch]:
        """Yield an epoch's batches after the first `skip`. Without `redeal`, every epoch has the same batches."""
        seed, deal = self.recipe.seed, number if redeal else 0
        order = epoch_order(self.train.weights, seed, deal)
        size = self.recipe.batch_size * _BATCHES_IN_A_POOL
        pools = range(skip // _BATCHES_IN_A_POOL, math.ceil(len(order) / size))

        def taken(pool: int) -> _Pool:
            rows = order[pool * size : (pool + 1) * size]
            return pool, *self.train.take(rows), self.train.lines[rows]

        def dealt(job: _Pool) -> list[Batch]:
            pool, texts, labels, own_lines = job
            noisy = add_noise(texts, labels, self.recipe, np.random.default_rng([seed, deal, pool, 1]))
            batches = self.batches(noisy, labels, own_lines)
            shuffled = np.random.default_rng([seed, number, pool, 2]).permutation(len(batches))
            return [batches[at] for at in shuffled[max(0, skip - pool * _BATCHES_IN_A_POOL) :]]

        return chain.from_iterable(prefetched(dealt, map(taken, pools)))

    def sample(self, rows: int) -> list[Batch]:
        """Return some of the training rows, as they are. Those on the model's own scale come first."""
        order = draw(self.train.weights, np.random.default_rng(self.recipe.seed))
        order = order[np.argsort(self.train.lines[order] > 0, kind="stable")]
        return self.batches(*self.train.take(order[:rows]))

    def batches_of(self, corpus: Corpus) -> list[Batch]:
        """Return every row of a corpus, as it is."""
        return self.batches(corpus.texts, labels_of(corpus, self.training_set.concepts))

    def checkpoint(self, path: Path, start: str) -> Checkpoint:
        """Return a checkpoint that only a run from the same `start`, data and recipe can resume. Its end may move."""
        recipe, rows = asdict(replace(self.recipe, most_steps=None)), self.train.digest()
        run = start, recipe, rows, self.training_set.toxic_concepts
        return Checkpoint(path, hashlib.sha256(repr(run).encode()).hexdigest())
