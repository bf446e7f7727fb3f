"""One teacher's logits for training texts. They are cached by the text, so recipes that share rows share the work."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock

from conceptx_hub.devices import avoid_cudnn_attention, has_fast_bf16
from conceptx_hub.files import atomic_file
from conceptx_hub.modelling.training.model_labels import cache_path
from conceptx_hub.modelling.training.prefetch import prefetched
from conceptx_hub.modelling.training.ratings import text_key
from conceptx_hub.modelling.training.rows import in_parts
from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.locate import model_digest
from conceptx_hub.toxicity.networks.architecture import run_trunk
from conceptx_hub.toxicity.networks.torch_backend import TorchBackend, tensor_batches
from conceptx_hub.toxicity.scoring.batches import run_sorted
from conceptx_hub.toxicity.scoring.preparation import first_window
from conceptx_hub.toxicity.scoring.scorer import Scorer, with_learned

Texts = Callable[[np.ndarray], list[str]]  # The texts of some row numbers.


@torch.no_grad()
def _logits(scorer: Scorer, sequences: Sequence[Sequence[int]]) -> np.ndarray:
    """A pair with no learned term skips its gradients, and runs its trunk in bf16 where that is quick."""
    backend, learned = scorer.backend, scorer.manifest.learned
    if learned or not isinstance(backend, TorchBackend):
        logits = np.zeros((len(sequences), len(scorer.manifest.thresholds)), np.float32)
        for row, signals in run_sorted(backend, sequences):
            logits[row] = (with_learned(signals, sequences[row], learned) if learned else signals).logits
        return logits
    avoid_cudnn_attention()
    order, found, device = [], [], backend.device
    for rows, ids, mask in tensor_batches(sequences, backend.pad_id, device, backend.batch_tokens):
        with torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bf16(device)):
            hidden = run_trunk(backend.target, ids, mask)
        found.append(torch.cat([top(hidden.float(), ids, mask) for top in backend.tops.parts], 1))
        order += rows
    return torch.cat(found).cpu().numpy()[np.argsort(order)]


def _ask(teacher: Path, texts: Texts, parts: list[np.ndarray]) -> Iterator[np.ndarray]:
    scorer = ToxicityExplainer.from_pretrained(teacher).scorer
    tokenize = partial(first_window, scorer.backend.tokenizer, rules=scorer.manifest)
    for sequences in prefetched(tokenize, map(texts, progress_bar(parts, label=f"Asking {teacher.name}"))):
        yield _logits(scorer, sequences)


def _stored(cache: Path, part: str) -> list[np.ndarray]:
    return [np.load(path)[part] for path in sorted(cache.glob("[!.]*.npz"))]


def teacher_logits(teacher: Path, texts: Texts, rows: np.ndarray) -> np.ndarray:
    """Return [rows, the teacher's outputs], for each text as far as training reads it."""
    keys = np.fromiter((int(text_key(text), 16) for part in in_parts(rows) for text in texts(part)), "u8")
    cache = cache_path("teachers", model_digest(teacher))
    cache.mkdir(exist_ok=True)
    with FileLock(cache / "lock"):
        distinct, first = np.unique(keys, return_index=True)
        missing = np.sort(first[~np.isin(distinct, np.concatenate([keys[:0], *_stored(cache, "keys")]))])
        if len(missing):
            for part, logits in zip(in_parts(missing), _ask(teacher, texts, in_parts(rows[missing])), strict=True):
                with atomic_file(cache / f"{uuid.uuid4().hex}.npz") as draft:
                    np.savez(draft, keys=keys[part], logits=logits.astype(np.float16))
        known, logits = (np.concatenate(_stored(cache, part)) for part in ("keys", "logits"))
    order = np.argsort(known)
    return logits[order[np.searchsorted(known[order], keys)]].astype(np.float32)
