"""The two encoders that check claims: one finds the words that match, and one judges."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from transformers import AutoModel, AutoTokenizer

from conceptx_hub.devices import best_device, has_fast_bf16
from conceptx_hub.errors import loading
from conceptx_hub.llm.embeddings import DEFAULT_EMBEDDER
from conceptx_hub.toxicity.networks.target import apply_changes, load_classifier
from conceptx_hub.tracing.checking.attention import with_quick_attention
from conceptx_hub.tracing.checking.evidence import TokenVectors
from conceptx_hub.tracing.checking.judge import ADAPTER, BASE, REVISION, add_finding, claim_logits, token_spans
from conceptx_hub.tracing.checking.reading import Reading

_LONGEST = 512
_PADDING = 1.25  # A batch's longest text may be this much longer than its shortest.
_BATCH_TOKENS = 2048


class Encoder:
    def __init__(self, model: Any, name: str, revision: str | None = None) -> None:
        self.device = best_device()
        self.model = model.eval().to(self.device, torch.bfloat16 if has_fast_bf16(self.device) else torch.float32)
        with loading(name):
            self.tokenizer = AutoTokenizer.from_pretrained(name, revision=revision, split_special_tokens=True)


class TokenEmbedder(Encoder):
    """Gives each token a vector in its context, so that "put it in its box" matches "pack the bike"."""

    def __init__(self) -> None:
        with loading(DEFAULT_EMBEDDER):
            super().__init__(AutoModel.from_pretrained(DEFAULT_EMBEDDER, use_safetensors=True), DEFAULT_EMBEDDER)

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> list[TokenVectors]:
        encoded = self.tokenizer(list(texts), truncation=True, max_length=_LONGEST, return_offsets_mapping=True)
        found = {}
        for at, hidden in self._last_layers(encoded["input_ids"]):
            starts = np.array([start for start, _ in encoded["offset_mapping"][at][1:-1]], int)
            vectors = torch.nn.functional.normalize(hidden[1 : len(starts) + 1].float())
            found[at] = TokenVectors(vectors.cpu().numpy(), starts)
        return [found[at] for at in range(len(texts))]

    def _last_layers(self, ids: Sequence[list[int]]) -> Iterator[tuple[int, torch.Tensor]]:
        """Yield each text's position and last layer, reading texts of like length together."""
        batches = list[list[int]]()
        for at in sorted(range(len(ids)), key=lambda at: len(ids[at])):
            last, length = batches[-1] if batches else [], len(ids[at])
            if last and length <= _PADDING * len(ids[last[0]]) + 8 and length * len(last) < _BATCH_TOKENS:
                last.append(at)
            else:
                batches.append([at])
        for batch in batches:
            inputs = self.tokenizer.pad({"input_ids": [ids[at] for at in batch]}, return_tensors="pt")
            yield from zip(batch, self.model.base_model(**inputs.to(self.device))[0], strict=True)


class Judge(Encoder):
    def __init__(self) -> None:
        model = load_classifier(BASE, revision=REVISION)
        add_finding(model)
        super().__init__(with_quick_attention(apply_changes(model, load_file(ADAPTER))), BASE, REVISION)

    @torch.inference_mode()
    def __call__(self, reading: Reading) -> np.ndarray:
        """Return the probabilities [claims, FINDINGS]."""
        encoded = self.tokenizer(reading.premise, reading.text, verbose=False)
        hidden = self.model.base_model(torch.tensor([encoded["input_ids"]], device=self.device))[0]
        logits = claim_logits(self.model, hidden, [token_spans(encoded[0], reading.spans)])
        return logits.float().softmax(-1).cpu().numpy()
