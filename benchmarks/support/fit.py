"""Fit the judge's adapter to what `benchmarks.support.prepare` wrote, and put it in the package.

    python -m benchmarks.support.fit WORK

The defaults tune the top four layers on a sixth of one pass, in 50 minutes of two CPU cores. They made the shipped
adapter, from a copy of the base that was rounded to under five bits a weight, so a new fit differs a little.
`--steps 0 --frozen 0` tunes every layer on all the examples, which calls for a GPU.
"""

import argparse
import json
import lzma
import random
import time
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from transformers import get_linear_schedule_with_warmup

from conceptx_hub.devices import best_device, has_fast_bf16
from conceptx_hub.modelling.training.adapter import add_adapters
from conceptx_hub.toxicity.networks.target import load_classifier
from conceptx_hub.tracing.checking.encoders import ADAPTER, BASE, REVISION, add_finding, claim_logits

Example = dict[str, Any]
_DOUBTS = slice(1, 3)
_DEFAULTS = {"epochs": 1, "steps": 480, "batch": 2200, "frozen": 8, "rank": 16, "rate": 1e-3, "repeats": 2, "seed": 0}


def batches(examples: list[Example], rng: random.Random, tokens: int) -> list[list[Example]]:
    """Group examples of like length."""
    found = [list[Example]()]
    for example in sorted(examples, key=lambda one: len(one["ids"]) * rng.uniform(0.9, 1.1)):
        if len(found[-1]) * len(example["ids"]) > tokens:
            found.append([])
        found[-1].append(example)
    return rng.sample(found, len(found))


def forward(model: Any, batch: list[Example]) -> tuple[Tensor, Tensor]:
    """Return the last layer, and each claim's log-probabilities."""
    ids = nn.utils.rnn.pad_sequence([torch.tensor(one["ids"]) for one in batch], batch_first=True).to(model.device)
    with torch.autocast(model.device.type, torch.bfloat16, enabled=has_fast_bf16(model.device)):
        hidden = model.base_model(ids, attention_mask=(ids != 0).long())[0].float()
    return hidden, claim_logits(model, hidden, [one["spans"] for one in batch]).log_softmax(-1)


def loss_of(model: Any, marker: nn.Linear, batch: list[Example]) -> Tensor:
    """Any finding that the labels allow is right. Also naming the faulty words teaches more from the same labels."""
    hidden, chances = forward(model, batch)
    right = torch.tensor([row for one in batch for row in one["right"]], device=model.device)
    side = right[:, _DOUBTS].any(1, keepdim=True) == torch.tensor([False, True, True, False], device=model.device)
    losses = [-chances.masked_fill(~allowed, -torch.inf).logsumexp(1) for allowed in (right, side)]
    weights = torch.tensor([len(one["spans"]) ** -0.5 for one in batch for _ in one["spans"]], device=model.device)
    marks = torch.full(hidden.shape[:2], -100)
    for row, one in enumerate(batch):
        for mark, (start, end) in [*((0, span) for span in one["spans"]), *((1, span) for span in one["faults"])]:
            marks[row, start:end] = mark
    by_word = nn.functional.cross_entropy(marker(hidden).flatten(0, 1), marks.flatten().to(model.device))
    return (sum(losses) / 2 * weights).sum() / weights.sum() + by_word


def fit(model: Any, examples: list[Example], options: argparse.Namespace) -> None:
    rng, marker = random.Random(options.seed), nn.Linear(model.config.hidden_size, 2, device=model.device)
    unique = list({str((one["ids"], one["right"])): one for one in examples}.values())
    # People's labels are the scarcer kind.
    unique += [one for one in unique if one["origin"] == "ragtruth"] * (options.repeats - 1)
    steps = [batch for _ in range(options.epochs) for batch in batches(unique, rng, options.batch)][
        : options.steps or None
    ]
    weights = [one for one in (*model.parameters(), *marker.parameters()) if one.requires_grad]
    optimizer = torch.optim.AdamW(weights, options.rate, fused=True)
    schedule, start = get_linear_schedule_with_warmup(optimizer, len(steps) // 15, len(steps)), time.monotonic()
    for step, batch in enumerate(steps, 1):
        (loss := loss_of(model, marker, batch)).backward()
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if step % 50 == 0 or step == len(steps):
            print(f"Step {step} of {len(steps)}: loss {loss.item():.3f}, {time.monotonic() - start:.0f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--output", type=Path, default=ADAPTER)
    for name, default in _DEFAULTS.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    options = parser.parse_args()
    torch.manual_seed(options.seed)
    examples = json.loads(lzma.decompress((options.work / "examples.json.xz").read_bytes()))
    model = load_classifier(BASE, revision=REVISION)
    add_finding(model)
    add_adapters(model, options.rank, bf16=has_fast_bf16(best_device()), frozen_layers=options.frozen)
    model.pooler.requires_grad_(False)
    fit(model.to(best_device()).eval(), examples, options)
    changes = {name: weight.detach().half().cpu() for name, weight in model.named_parameters() if weight.requires_grad}
    save_file(changes, options.output)


if __name__ == "__main__":
    main()
