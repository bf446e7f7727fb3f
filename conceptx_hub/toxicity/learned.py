"""What `conceptx learn` adds to a model: a term in the verdict's logit, linear in the first token's vector and in a
text's tokens. So its gradient and its word scores are its own weights, and the concepts stay as they were.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex

_SPACING = regex.compile(r"[\s\p{P}]+")


def token_inputs(ids: Sequence[int]) -> np.ndarray:
    """Return what each token's weight is multiplied by. Repeats share one input, and a long text counts for no more."""
    _, kinds, counts = np.unique(np.asarray(ids, dtype=int), return_inverse=True, return_counts=True)
    return 1 / (counts[kinds] * np.sqrt(len(counts)))


def text_hashes(texts: Sequence[str]) -> np.ndarray:
    """A repost has its original's hash, whatever its case, spaces and punctuation."""
    plain = (_SPACING.sub("", text.casefold()) or text.strip() for text in texts)
    digests = (hashlib.sha256(text.encode(errors="replace")).digest()[:8] for text in plain)
    return np.frombuffer(b"".join(digests), "<i8")


@dataclass(frozen=True)
class Learned:
    direction: np.ndarray  # [width]
    token_weights: np.ndarray  # By id. A later id has none.
    bias: np.ndarray  # [1]
    rows: np.ndarray  # Hashes of the texts that it was fitted on, which flatter it in a comparison.

    def pushes(self, ids: Sequence[int]) -> np.ndarray:
        """Return each token's part of the term. `ids` holds no special tokens."""
        known = np.asarray(ids, dtype=int) < len(self.token_weights)
        return self.token_weights.take(ids, mode="clip") * known * token_inputs(ids) if len(ids) else np.zeros(0)

    def term(self, first_token: np.ndarray, pushes: np.ndarray) -> float:
        return float(first_token @ self.direction + pushes.sum() + self.bias[0])

    def was_fitted_on(self, texts: Sequence[str]) -> np.ndarray:
        return np.isin(text_hashes(texts), self.rows)
