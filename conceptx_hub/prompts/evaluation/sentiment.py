"""The classifier that judges a text's sentiment."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from conceptx_hub.errors import loading

SENTIMENT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
BATCH = 64


class Sentiment:
    """DistilBERT fine-tuned on SST-2. `fast` computes in bf16."""

    def __init__(self, *, fast: bool = False) -> None:
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        with loading(SENTIMENT_MODEL):
            self._tokenizer = AutoTokenizer.from_pretrained(SENTIMENT_MODEL)
            self._model = AutoModelForSequenceClassification.from_pretrained(
                SENTIMENT_MODEL, use_safetensors=True, dtype=torch.bfloat16 if fast else torch.float32
            )

    def margins(self, texts: Sequence[str]) -> np.ndarray:
        """Return the positive logit less the negative one, for the first 512 tokens of each text."""
        import torch

        order = np.argsort([len(ids) for ids in self._tokenizer(list(texts))["input_ids"]], kind="stable")
        margins = np.zeros(len(texts))
        for start in range(0, len(texts), BATCH):
            rows = order[start : start + BATCH]
            batch = self._tokenizer([texts[row] for row in rows], padding=True, truncation=True, return_tensors="pt")
            with torch.inference_mode():
                logits = self._model(**batch).logits.float().numpy()
            margins[rows] = logits[:, 1] - logits[:, 0]
        return margins

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Return each text's probability of being positive."""
        return expit(self.margins(texts))
