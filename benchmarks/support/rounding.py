"""The judge's base in under five bits a weight. An adapter that is fitted to it serves the exact base too."""

import json
import zlib
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load, save
from transformers import AutoConfig, AutoModelForSequenceClassification

from conceptx_hub.toxicity.networks.target import load_classifier
from conceptx_hub.tracing.checking.judge import BASE, REVISION

_STEP = 0.23  # As a share of a row's standard deviation.
_WORDS = "deberta.embeddings.word_embeddings.weight"


def save_rounded(folder: Path, tokens: set[int]) -> None:
    """Keep the embeddings of these tokens alone."""
    model, used = load_classifier(BASE, revision=REVISION), torch.tensor(sorted({0, *tokens}))
    tensors = {"tokens": used}
    for name, weight in model.state_dict().items():
        tensors[name] = weight = weight[used] if name == _WORDS else weight
        if weight.ndim == 2 and (name == _WORDS or ".layer." in name):
            step = torch.maximum(_STEP * weight.std(1, keepdim=True), weight.abs().amax(1, keepdim=True) / 127)
            tensors |= {name: (weight / step).round().to(torch.int8), f"{name}.step": step}
    packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
    (folder / "base.zlib").write_bytes(packer.compress(save(tensors)) + packer.flush())
    model.config.to_json_file(folder / "config.json")


def load_rounded(folder: Path) -> Any:
    config = AutoConfig.for_model(**json.loads((folder / "config.json").read_text()))
    model = AutoModelForSequenceClassification.from_config(config, dtype=torch.float32)
    tensors = load(zlib.decompress((folder / "base.zlib").read_bytes()))
    for name, weight in model.state_dict().items():
        weight[tensors["tokens"] if name == _WORDS else ...] = tensors[name] * tensors.get(f"{name}.step", 1.0)
    return model
