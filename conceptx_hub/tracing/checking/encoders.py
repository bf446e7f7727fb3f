"""The two encoders that check claims: one finds the words that match, and one judges."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from conceptx_hub.devices import best_device, has_fast_bf16
from conceptx_hub.errors import loading
from conceptx_hub.llm.embeddings import DEFAULT_EMBEDDER
from conceptx_hub.toxicity.networks.target import apply_changes, load_classifier
from conceptx_hub.toxicity.scoring.batches import sorted_batches
from conceptx_hub.tracing.checking.evidence import TokenVectors
from conceptx_hub.tracing.checking.reading import FINDINGS, Reading
from conceptx_hub.tracing.splitting import Range

BASE = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
REVISION = "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"  # The adapter fits no other weights.
ADAPTER = Path(__file__).with_name("adapter.safetensors")  # Written by `python -m benchmarks.support.fit`.
_LONGEST = 512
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
        ids, found = encoded["input_ids"], {}
        for batch in sorted_batches(list(map(len, ids)), _BATCH_TOKENS):
            inputs = self.tokenizer.pad({"input_ids": [ids[at] for at in batch]}, return_tensors="pt")
            for at, hidden in zip(batch, self.model(**inputs.to(self.device))[0], strict=True):
                starts = np.array([start for start, _ in encoded["offset_mapping"][at][1:-1]], int)
                vectors = nn.functional.normalize(hidden[1 : len(starts) + 1].float())
                found[at] = TokenVectors(vectors.cpu().numpy(), starts)
        return [found[at] for at in range(len(texts))]


class Judge(Encoder):
    """An entailment model, tuned to give a finding for each claim of a text at once."""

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


def add_finding(model: Any) -> None:
    """Give the base an output for what is not a claim."""
    old, model.classifier = model.classifier, nn.Linear(model.classifier.in_features, len(FINDINGS))
    model.classifier.weight.data = nn.functional.pad(old.weight.data, (0, 0, 0, 1))
    model.classifier.bias.data = nn.functional.pad(old.bias.data, (0, 1))


def token_spans(encoding: Any, spans: Sequence[Range]) -> list[Range]:
    """Return the tokens that hold each stretch of an encoded pair's second text."""
    tokens = [(at, *encoding.offsets[at]) for at, side in enumerate(encoding.sequence_ids) if side == 1]
    held = [[at for at, first, last in tokens if first < end and start < last] or [0] for start, end in spans]
    return [(own[0], own[-1] + 1) for own in held]


def claim_logits(model: Any, hidden: Tensor, spans: Sequence[Sequence[Range]]) -> Tensor:
    """Return [claims, FINDINGS] for a batch's last layer. The head reads the mean of a claim's tokens."""
    places = torch.tensor([(row, *span) for row, own in enumerate(spans) for span in own], device=hidden.device)
    rows, starts, ends = places.T
    sums = nn.functional.pad(hidden.float().cumsum(1), (0, 0, 1, 0))
    means = (sums[rows, ends] - sums[rows, starts]) / (ends - starts)[:, None]
    return model.classifier(model.pooler(means[:, None].to(hidden.dtype)))


class RelativeAttention(nn.Module):
    """Stands in for a layer's `DisentangledSelfAttention`, whose positions share the content's projections.

    That one projects every position anew for each text, and copies a lot.
    """

    position_keys: Tensor
    position_queries: Tensor

    def __init__(self, original: Any, positions: Tensor) -> None:
        super().__init__()
        self.query, self.key, self.value = original.query_proj, original.key_proj, original.value_proj
        self._heads, self._middle = original.num_attention_heads, len(positions) // 2
        self._scale = (3 * original.attention_head_size) ** -0.5
        self.register_buffer("position_keys", self._split(self.key(positions)).mT * self._scale)
        self.register_buffer("position_queries", self._split(self.query(positions)).mT * self._scale)

    def _split(self, hidden: Tensor) -> Tensor:
        return hidden.unflatten(-1, (self._heads, -1)).transpose(-2, -3)

    def forward(self, hidden: Tensor, *_: Any, relative_pos: Tensor, **__: Any) -> tuple[Tensor, None]:
        """Read one text, which has no padding."""
        query, key, value = (self._split(project(hidden[0])) for project in (self.query, self.key, self.value))
        reach = min(len(hidden[0]), self._middle)
        near = slice(self._middle - reach, self._middle + reach)
        ahead, behind = (
            (reach + sign * relative_pos[0]).clamp(0, 2 * reach - 1).expand(self._heads, -1, -1) for sign in (1, -1)
        )
        bias = torch.gather(query @ self.position_keys[..., near], 2, ahead)
        bias += torch.gather(key @ self.position_queries[..., near], 2, behind).mT
        mixed = nn.functional.scaled_dot_product_attention(
            query[None], key[None], value[None], bias[None], scale=self._scale
        )
        return mixed.transpose(1, 2).flatten(2), None


@torch.no_grad()
def with_quick_attention(model: Any) -> Any:
    """Change a DeBERTa classifier, whose weights are final, to read one text at a time."""
    encoder = model.base_model.encoder
    for layer in encoder.layer:
        layer.attention.self = RelativeAttention(layer.attention.self, encoder.get_rel_embedding())
    return model
