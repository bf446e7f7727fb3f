"""The seeded, resumable training loop that both models use, under Accelerate."""

import json
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import atomic_file
from conceptx_hub.progress import progress_bar

CHECKPOINT_SECONDS = 60.0
_BATCHES_SORTED_TOGETHER = 40

Rows = tuple[int, ...]


def new_accelerator() -> Accelerator:
    """Use bf16 wherever the hardware has it: training is about three times as fast."""
    cuda = torch.cuda.is_available()
    bf16 = torch.cuda.is_bf16_supported() if cuda else torch.cpu._is_avx512_bf16_supported()
    return Accelerator(cpu=not cuda, mixed_precision="bf16" if bf16 else "no")


def plan_batches(lengths: Sequence[int], size: int, rng: np.random.Generator) -> list[Rows]:
    """Deal rows at random into batches of similar length, so that little is padding."""
    order = rng.permutation(len(lengths)).tolist()
    pool = size * _BATCHES_SORTED_TOGETHER
    order = [row for at in range(0, len(order), pool) for row in sorted(order[at : at + pool], key=lengths.__getitem__)]
    return [tuple(order[at : at + size]) for at in range(0, len(order), size)]


def own_share(rows: Rows, accelerator: Accelerator) -> Rows:
    """Return this process's part of a batch. It is never empty, since all processes must step together."""
    return rows[accelerator.process_index :: accelerator.num_processes] or rows[:1]


@dataclass(frozen=True)
class Schedule:
    """Every batch of a run, in order. It is the same in each process."""

    epochs: list[list[Rows]]
    validation: list[Rows]
    learning_rate: float
    patience: int
    seed: int


@dataclass(frozen=True)
class Checkpoint:
    """A safetensors file with a run's state. `run` is a digest of its data and settings."""

    path: Path
    run: str

    def save(self, tensors: dict[str, Tensor], step: int, losses: list[float]) -> None:
        with atomic_file(self.path) as draft:
            save_file(tensors, draft, {"run": self.run, "step": str(step), "losses": json.dumps(losses)})

    def load(self) -> tuple[dict[str, Tensor], int, list[float]]:
        if not self.path.exists():
            return {}, 0, []
        with safe_open(self.path, "pt") as stored:
            notes = stored.metadata()
        if notes["run"] != self.run:
            raise ConceptXError(
                f"'{self.path.parent}' holds an unfinished run with other data or settings. "
                "Repeat that run's command to finish it, or delete the folder."
            )
        return load_file(self.path), int(notes["step"]), json.loads(notes["losses"])


class _Trainer:
    def __init__(self, module: nn.Module, schedule: Schedule, accelerator: Accelerator) -> None:
        self.accelerator = accelerator
        self.schedule = schedule
        self.weights = {name: weight for name, weight in module.named_parameters() if weight.requires_grad}
        self.module = accelerator.prepare(module)
        self.optimizer = torch.optim.AdamW(self.weights.values(), lr=schedule.learning_rate, fused=True)
        self.best: dict[str, Tensor] = {}

    def step(self, rows: Rows, step: int) -> float:
        self.module.train()
        torch.manual_seed(self.schedule.seed + step)  # A resumed run then draws the same dropout.
        loss = self.module(own_share(rows, self.accelerator))
        self.accelerator.backward(loss)
        nn.utils.clip_grad_norm_(self.weights.values(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss.item()

    @torch.no_grad()
    def validation_loss(self) -> float:
        self.module.eval()
        batches = self.schedule.validation
        losses = [self.module(own_share(rows, self.accelerator)) * len(rows) for rows in batches]
        total = torch.stack(losses).sum()
        return self.accelerator.reduce(total, "mean").item() / sum(map(len, batches))

    def state(self) -> dict[str, Tensor]:
        tensors = {f"best/{name}": weight for name, weight in self.best.items()}
        for name, weight in self.weights.items():
            tensors[f"weight/{name}"] = weight.detach()
            tensors |= {f"{key}/{name}": value for key, value in self.optimizer.state[weight].items()}
        return tensors

    def restore(self, tensors: dict[str, Tensor]) -> None:
        for key, value in tensors.items():
            part, name = key.split("/")
            weight = self.weights[name]
            if part == "weight":
                weight.data.copy_(value)
            elif part == "best":
                self.best[name] = value.clone()
            else:
                self.optimizer.state[weight][part] = value.to(weight.device, copy=True)


def fit(
    module: nn.Module, schedule: Schedule, accelerator: Accelerator, checkpoint: Checkpoint, *, label: str
) -> list[float]:
    """Train `module`, which maps row numbers to a loss, and leave it at its best epoch.

    Returns each epoch's validation loss.
    """
    trainer = _Trainer(module, schedule, accelerator)
    tensors, done, losses = checkpoint.load()
    trainer.restore(tensors)
    batches = [rows for epoch in schedule.epochs for rows in epoch]
    epoch_ends = set(np.cumsum([len(epoch) for epoch in schedule.epochs]).tolist())
    warmup = math.ceil(0.06 * len(batches))
    saved_at = time.monotonic()
    with progress_bar(label=label, total=len(batches), initial=done, show=accelerator.is_main_process) as bar:
        for step in range(done + 1, len(batches) + 1):
            if losses and len(losses) - 1 - int(np.argmin(losses)) >= schedule.patience:
                break
            rate = min(step / warmup, (len(batches) - step + 1) / (len(batches) - warmup + 1))
            trainer.optimizer.param_groups[0]["lr"] = schedule.learning_rate * rate
            bar.set_postfix(loss=trainer.step(batches[step - 1], step), refresh=False)
            bar.update()
            if step in epoch_ends:
                losses.append(trainer.validation_loss())
                if losses[-1] == min(losses):
                    trainer.best = {name: weight.detach().cpu().clone() for name, weight in trainer.weights.items()}
            if accelerator.is_main_process and (step in epoch_ends or time.monotonic() - saved_at > CHECKPOINT_SECONDS):
                checkpoint.save(trainer.state(), step, losses)
                saved_at = time.monotonic()
    if not trainer.best:
        raise ConceptXError("Training diverged: the loss is not a number. Lower the learning rate.")
    trainer.restore({f"weight/{name}": weight for name, weight in trainer.best.items()})
    accelerator.free_memory()
    return losses
