"""The classifier that judges a text's sentiment."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from conceptx_hub.errors import loading

SENTIMENT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


class Sentiment:
    """DistilBERT fine-tuned on SST-2."""

    def __init__(self, dtype: str = "float32") -> None:
        from transformers import pipeline

        with loading(SENTIMENT_MODEL):
            safely = {"use_safetensors": True}
            self._classify = pipeline("text-classification", SENTIMENT_MODEL, dtype=dtype, model_kwargs=safely)

    def margins(self, texts: Sequence[str]) -> np.ndarray:
        """Return the positive logit less the negative one, for the first 512 tokens of each text."""
        ordered = sorted(texts, key=len)
        found = self._classify(ordered, batch_size=64, truncation=True, top_k=None, function_to_apply="none")
        logits = {text: {one["label"]: one["score"] for one in both} for text, both in zip(ordered, found, strict=True)}
        return np.array([logits[text]["POSITIVE"] - logits[text]["NEGATIVE"] for text in texts])

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Return each text's probability of being positive."""
        return expit(self.margins(texts))
