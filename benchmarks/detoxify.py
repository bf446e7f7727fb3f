"""Detoxify's scores: the peer in the benchmarks, and a second opinion on comments that nobody rated."""

from collections.abc import Sequence

import numpy as np
import torch

from conceptx_hub.devices import best_device, has_fast_bf16
from conceptx_hub.files import atomic_file
from conceptx_hub.modelling.training.model_labels import cache_path
from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity.networks.target import load_classifier, load_tokenizer
from conceptx_hub.toxicity.scoring.batches import pad, sorted_batches

DETOXIFY = "unitary/toxic-bert"
_LABELS = ("toxic", "obscene", "threat", None, "insult", "identity_hate")  # It has no sexual content.


@torch.inference_mode()
def _score(texts: Sequence[str]) -> np.ndarray:
    device, tokenizer = best_device(), load_tokenizer(DETOXIFY)
    model = load_classifier(DETOXIFY).to(device, torch.bfloat16 if has_fast_bf16(device) else torch.float32)
    ids = tokenizer(list(texts), truncation=True)["input_ids"]
    scores = np.zeros((len(texts), model.config.num_labels + 1))
    for rows in progress_bar(sorted_batches(list(map(len, ids)), 1024), label="Detoxify"):
        inputs = (torch.from_numpy(array).to(device) for array in pad([ids[row] for row in rows], 0))
        scores[rows, :-1] = model(*inputs).logits.float().sigmoid().cpu().numpy()
    return scores[:, [model.config.label2id.get(label, -1) for label in _LABELS]]


def detoxify_scores(texts: Sequence[str]) -> np.ndarray:
    """Return [texts, outputs] in the order of our own outputs. They are cached, since they take minutes."""
    kept = cache_path("labels", DETOXIFY, *texts).with_suffix(".npy")
    if not kept.exists():
        scores = _score(texts)
        with atomic_file(kept) as draft:
            np.save(draft, scores)
    return np.load(kept)
