"""The seeded, resumable training loop that both models use, under Accelerate."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from conceptx_hub.devices import avoid_cudnn_attention, best_device, has_fast_bf16
from conceptx_hub.errors import ConceptXError
from conceptx_hub.modelling.training.checkpoint import Checkpoint
from conceptx_hub.modelling.training.examples import Batch, Examples
from conceptx_hub.progress import progress_bar

CHECKPOINT_SECONDS = 60.0  # Or so many for each second that a save takes.
_CPU_TOKENS = 6144  # In one backward pass. For 64 long comments at once, roberta-base needs over 24 GB.
_GPU_TOKENS = 49_152
_GPU_BYTES = 220  # Of memory for each number of each layer's output: five times the need, so that runs can share a GPU.


def new_accelerator() -> Accelerator:
    """Use bf16 wherever the hardware has it: training is about three times as fast."""
    device = best_device()
    avoid_cudnn_attention()
    return Accelerator(cpu=device.type == "cpu", mixed_precision="bf16" if has_fast_bf16(device) else "no")


@dataclass(frozen=True)
class Schedule:
    examples: Examples
    epochs: int
    learning_rate: float
    redeal: bool = True
    most_steps: int | None = None

    @property
    def _planned(self) -> int:
        return self.epochs * self.examples.steps_in_an_epoch

    @property
    def steps(self) -> int:
        return min(self._planned, self.most_steps or self._planned)

    def rate_at(self, step: int) -> float:
        """Rise over the first 6% of the epochs' steps, then fall to zero. A run cut short fades over its last fifth."""
        warmup = math.ceil(0.06 * self._planned)
        rate = self.learning_rate * min(step / warmup, (self._planned - step + 1) / (self._planned - warmup + 1))
        return rate * min(1, 5 * (self.steps - step + 1) / self.steps) if self.steps < self._planned else rate

    def batches(self, epoch: int, done: int) -> Iterator[Batch]:
        """Yield what is left of an epoch after `done` steps of the run."""
        rest = self.examples.epoch(epoch, done - epoch * self.examples.steps_in_an_epoch, redeal=self.redeal)
        return islice(rest, max(0, self.steps - done))


class _Trainer:
    def __init__(self, module: nn.Module, schedule: Schedule, accelerator: Accelerator) -> None:
        self.accelerator = accelerator
        self.schedule = schedule
        self.module = accelerator.prepare(module)
        self.weights = {name: weight for name, weight in module.named_parameters() if weight.requires_grad}
        self.optimizer = torch.optim.AdamW(self.weights.values(), lr=schedule.learning_rate, fused=True)
        self.best: dict[str, Tensor] = {}
        self.most_tokens = _CPU_TOKENS
        if accelerator.device.type == "cuda":
            config: Any = next(part.config for part in module.modules() if hasattr(part, "config"))
            memory = torch.cuda.get_device_properties(accelerator.device).total_memory
            fitting = memory // (_GPU_BYTES * config.hidden_size * config.num_hidden_layers)
            self.most_tokens = min(max(_CPU_TOKENS, fitting), _GPU_TOKENS)

    def _loss(self, batch: Batch) -> Tensor:
        return self.module(batch.share(self.accelerator.process_index, self.accelerator.num_processes))

    def step(self, batch: Batch, step: int) -> float:
        self.module.train()
        torch.manual_seed(self.schedule.examples.recipe.seed + step)  # A resumed run then draws the same dropout.
        self.optimizer.param_groups[0]["lr"] = self.schedule.rate_at(step)
        losses = []
        for piece in batch.pieces(self.most_tokens):
            loss = self._loss(piece) * (len(piece.ids) / len(batch.ids))
            self.accelerator.backward(loss)
            losses.append(loss.detach())
        nn.utils.clip_grad_norm_(self.weights.values(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return torch.stack(losses).sum().item()

    @torch.no_grad()
    def validation_loss(self) -> float:
        self.module.eval()
        examples = self.schedule.examples
        batches = examples.batches_of(examples.training_set.validation)
        total = torch.stack([self._loss(batch) * len(batch.ids) for batch in batches]).sum()
        return self.accelerator.reduce(total, "mean").item() / sum(len(batch.ids) for batch in batches)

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
    """Train `module`, which maps a batch to a loss, and leave it at its best epoch.

    Returns each epoch's validation loss.
    """
    trainer, examples = _Trainer(module, schedule, accelerator), schedule.examples
    tensors, step, losses = checkpoint.load()
    trainer.restore(tensors)
    next_save = time.monotonic() + CHECKPOINT_SECONDS
    with progress_bar(label=label, total=schedule.steps, initial=step, show=accelerator.is_main_process) as bar:
        for epoch in range(len(losses), math.ceil(schedule.steps / examples.steps_in_an_epoch)):
            if losses and len(losses) - 1 - int(np.argmin(losses)) >= examples.recipe.patience:
                break
            for batch in schedule.batches(epoch, step):
                step += 1
                bar.set_postfix(loss=trainer.step(batch, step), refresh=False)
                bar.update()
                if accelerator.is_main_process and (began := time.monotonic()) > next_save:
                    checkpoint.save(trainer.state(), step, losses)
                    next_save = time.monotonic() + CHECKPOINT_SECONDS * max(1, time.monotonic() - began)
            losses.append(trainer.validation_loss())
            if losses[-1] == min(losses):
                trainer.best = {name: weight.detach().cpu().clone() for name, weight in trainer.weights.items()}
            if accelerator.is_main_process:
                checkpoint.save(trainer.state(), step, losses)
    if not trainer.best:
        raise ConceptXError("Training diverged: the loss is not a number. Lower the learning rate.")
    trainer.restore({f"weight/{name}": weight for name, weight in trainer.best.items()})
    accelerator.free_memory()
    return losses
