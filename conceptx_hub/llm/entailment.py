"""The two small encoders that check claims: one finds the words that match, and one says what follows from what."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from conceptx_hub.devices import best_device, has_fast_bf16
from conceptx_hub.errors import loading
from conceptx_hub.llm.embeddings import DEFAULT_EMBEDDER

ENTAILMENT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
RELATIONS = ("entailment", "neutral", "contradiction")
_LONGEST = 512
_PADDING = 1.25  # A batch's longest text may be this much longer than its shortest.
_BATCH_TOKENS = 2048


class TokenVectors(NamedTuple):
    """A text's unit-length vectors [tokens, width], and the character at which each token starts."""

    vectors: np.ndarray
    starts: np.ndarray


class _Encoder:
    def __init__(self, name: str, loader: Any) -> None:
        from transformers import AutoTokenizer

        self._device = best_device()
        dtype = torch.bfloat16 if has_fast_bf16(self._device) else torch.float32
        with loading(name):
            self._tokenizer = AutoTokenizer.from_pretrained(name, split_special_tokens=True)
            self._model = loader.from_pretrained(name, dtype=dtype, use_safetensors=True).eval().to(self._device)

    def _run(self, encoded: Any) -> Iterator[tuple[int, torch.Tensor]]:
        """Yield each text's position and output, reading texts of like length together."""
        ids, batches = encoded["input_ids"], list[list[int]]()
        for at in sorted(range(len(ids)), key=lambda at: len(ids[at])):
            last, length = batches[-1] if batches else [], len(ids[at])
            if last and length <= _PADDING * len(ids[last[0]]) + 8 and length * len(last) < _BATCH_TOKENS:
                last.append(at)
            else:
                batches.append([at])
        for batch in batches:
            inputs = {name: [encoded[name][at] for at in batch] for name in self._tokenizer.model_input_names}
            with torch.inference_mode():
                output = self._model(**self._tokenizer.pad(inputs, return_tensors="pt").to(self._device))[0]
            yield from zip(batch, output.float().cpu(), strict=True)


class TokenEmbedder(_Encoder):
    """Gives each token a vector in its context, so that "put it in its box" matches "pack the bike"."""

    def __init__(self) -> None:
        from transformers import AutoModel

        super().__init__(DEFAULT_EMBEDDER, AutoModel)

    def __call__(self, texts: Sequence[str]) -> list[TokenVectors]:
        encoded = self._tokenizer(list(texts), truncation=True, max_length=_LONGEST, return_offsets_mapping=True)
        found = {}
        for at, hidden in self._run(encoded):
            starts = np.array([start for start, _ in encoded["offset_mapping"][at][1:-1]], int)
            found[at] = TokenVectors(torch.nn.functional.normalize(hidden[1 : len(starts) + 1]).numpy(), starts)
        return [found[at] for at in range(len(texts))]


class Entailment(_Encoder):
    """A natural language inference (NLI) model."""

    def __init__(self, name: str = ENTAILMENT_MODEL) -> None:
        from transformers import AutoModelForSequenceClassification

        super().__init__(name, AutoModelForSequenceClassification)
        self._columns = [self._model.config.label2id[relation] for relation in RELATIONS]

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """Return the log-probabilities [pairs, RELATIONS] of each (premise, hypothesis)."""
        found = np.zeros((len(pairs), len(RELATIONS)))
        if pairs:
            encoded = self._tokenizer(*map(list, zip(*pairs, strict=True)), truncation=True, max_length=_LONGEST)
            for at, logits in self._run(encoded):
                found[at] = logits.log_softmax(-1)[self._columns].numpy()
        return found
