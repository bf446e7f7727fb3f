"""Prepare batches in other processes, since one core tokenizes more slowly than a GPU trains."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from torch.utils.data import DataLoader, Dataset

_MOST_WORKERS = 6


class _AsGiven(Dataset[Any]):
    def __getitem__(self, job: Any) -> Any:
        return job


def prefetched(work: Callable[[Any], Any], jobs: Iterable[Any]) -> Iterator[Any]:
    """Yield each job's result in order. Without a GPU the cores are busy with the model, so no process starts."""
    workers = min(_MOST_WORKERS, (os.cpu_count() or 1) // 3)
    if not (workers and torch.cuda.is_available() and sys.platform == "linux"):
        return map(work, jobs)
    options: dict[str, Any] = {"num_workers": workers, "multiprocessing_context": "fork"}
    return iter(DataLoader(_AsGiven(), batch_size=None, sampler=jobs, collate_fn=work, **options))
