"""What a pair's networks make of some texts, up to their output layers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from conceptx_hub.devices import best_device
from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity.networks.architecture import run_top, run_trunk, without_output_layer
from conceptx_hub.toxicity.networks.models import Networks, uncut_copy
from conceptx_hub.toxicity.networks.target import verdict_weights
from conceptx_hub.toxicity.networks.torch_backend import tensor_batches
from conceptx_hub.toxicity.scoring.preparation import TextRules, first_window


@dataclass(frozen=True)
class Features:
    first_token: np.ndarray  # [texts, width]: the trunk's output, on which probes are fitted
    pooled: np.ndarray  # [texts, width]: what the concept model's output layer reads
    verdict: np.ndarray  # [texts]: the log-odds of "toxic"


def longest_input(networks: Networks) -> int:
    """Return the most tokens that the classifier reads. RoBERTa's positions start after its padding token's."""
    embeddings = getattr(networks.target.base_model, "embeddings", None)
    skipped = getattr(embeddings, "padding_idx", -1) + 1
    return int(min(networks.tokenizer.model_max_length, networks.target.config.max_position_embeddings - skipped))


@torch.no_grad()
def read_features(networks: Networks, texts: Sequence[str], rules: TextRules, *, progress: bool) -> Features:
    """Read each text in one piece, as far as the window reaches."""
    sequences, device = first_window(uncut_copy(networks.tokenizer), texts, rules), best_device()
    target, pooler = networks.target.eval().to(device), without_output_layer(networks.concept.eval().to(device))
    verdict = verdict_weights(target.config, networks.toxic_label).to(device)
    done, parts = [], []
    with progress_bar(label="Reading", total=len(texts), show=progress, unit=" texts") as bar:
        for rows, ids, mask in tensor_batches(sequences, networks.tokenizer.pad_token_id, device):
            done += rows
            hidden = run_trunk(target, ids, mask)
            found = hidden[:, 0], run_top(pooler, hidden, ids, mask), run_top(target, hidden, ids, mask) @ verdict
            parts.append([tensor.cpu().numpy().astype(float) for tensor in found])
            bar.update(len(rows))
    return Features(*(np.concatenate(field)[np.argsort(done)] for field in zip(*parts, strict=True)))
