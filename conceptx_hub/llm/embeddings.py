"""Sentence embeddings, whose dot products are cosine similarities."""

from collections.abc import Callable, Sequence

import numpy as np

from conceptx_hub.errors import loading
from conceptx_hub.installation import require

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"

Embed = Callable[[Sequence[str]], np.ndarray]


class Embedder:
    """A sentence-transformers model, on a GPU when there is one."""

    def __init__(self, model: str = DEFAULT_EMBEDDER, *, device: str | None = None) -> None:
        require("sentence_transformers")
        from sentence_transformers import SentenceTransformer

        from conceptx_hub.devices import best_device

        with loading(model):
            self._model = SentenceTransformer(str(model), device="cpu", model_kwargs={"use_safetensors": True})
        self._model.tokenizer.split_special_tokens = True
        self._model.to(device or best_device())

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Return unit-length rows [texts, width]. A text too long for the model is the mean of its parts."""
        if not len(texts):
            return self([""])[:0]
        parts = {text: self._split(text) for text in dict.fromkeys(texts)}
        pieces = list(dict.fromkeys(piece for split in parts.values() for piece in split))
        encoded = self._model.encode(pieces, batch_size=16, normalize_embeddings=True, show_progress_bar=False)
        vectors = dict(zip(pieces, encoded, strict=True))
        rows = np.stack([sum(max(len(piece), 1) * vectors[piece] for piece in parts[text]) for text in texts])
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def _split(self, text: str) -> list[str]:
        # Leaves room for the special tokens, and for a word that a cut makes longer.
        window = self._model.max_seq_length - 8
        if len(text) <= window:
            return [text]
        tokens = self._model.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        cuts = [0, *(start for start, _ in tokens["offset_mapping"][window::window])]
        return [text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]
