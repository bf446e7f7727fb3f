"""Training and validation rows as tokens and tensors."""

import hashlib
import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.toxicity.training.loop import Checkpoint, Rows, Schedule, plan_batches
from conceptx_hub.toxicity.training.recipes import Recipe

logger = logging.getLogger(__name__)


class Examples:
    """The training rows, then the validation rows, numbered as one list."""

    def __init__(self, train: Corpus, validation: Corpus, tokenizer: Any, recipe: Recipe) -> None:
        self.corpus = train + validation
        self.train_rows = len(train)
        self.recipe = recipe
        self.pad_id = tokenizer.pad_token_id
        self.ids: list[list[int]] = tokenizer(
            self.corpus.texts, truncation=True, max_length=recipe.window, split_special_tokens=True
        )["input_ids"]
        if long_rows := sum(len(ids) == recipe.window for ids in self.ids):
            logger.warning(
                "%d texts fill the window of %d tokens; training reads no further.", long_rows, recipe.window
            )

    def tensors(self, rows: Rows, device: torch.device) -> tuple[Tensor, Tensor]:
        """Return the rows' padded token ids and attention mask."""
        ids = [torch.tensor(self.ids[row]) for row in rows]
        padded = torch.nn.utils.rnn.pad_sequence(ids, batch_first=True, padding_value=self.pad_id)
        mask = torch.arange(padded.shape[1]) < torch.tensor([len(one) for one in ids])[:, None]
        return padded.to(device), mask.long().to(device)

    def schedule(self, epochs: int, learning_rate: float, *, redeal: bool) -> Schedule:
        """Plan a run. Without `redeal`, epochs reorder the same batches, so their trunk output can be kept."""
        rng = np.random.default_rng(self.recipe.seed)
        lengths = [len(ids) for ids in self.ids]
        size, first = self.recipe.batch_size, self.train_rows
        plans = [plan_batches(lengths[:first], size, rng) for _ in range(epochs if redeal else 1)]
        shuffled = [[plan[at] for at in rng.permutation(len(plan))] for plan in plans * (1 if redeal else epochs)]
        validation = [tuple(first + row for row in rows) for rows in plan_batches(lengths[first:], size, rng)]
        return Schedule(shuffled, validation, learning_rate, self.recipe.patience, self.recipe.seed)

    def checkpoint(self, path: Path, start: str) -> Checkpoint:
        """Return a checkpoint that only a run from the same `start`, data and recipe can resume."""
        digest = hashlib.sha256(repr((start, asdict(self.recipe), self.corpus.digest())).encode())
        return Checkpoint(path, digest.hexdigest())
