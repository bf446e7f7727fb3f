"""What a back end computes for a batch. Output 0 is the verdict; the concepts follow in order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from tokenizers import Tokenizer

from conceptx_hub.cancelling import check_stopped

_CHUNK_TEXTS = 1024
_CHUNK_CHARACTERS = 400_000

Item = TypeVar("Item")


class Signals(NamedTuple):
    logits: np.ndarray  # [batch, outputs]
    gradients: np.ndarray  # [batch, outputs, width]: of each logit, at the trunk's first-token vector
    token_scores: np.ndarray  # [batch, outputs, tokens]: each token's push toward each output
    first_token: np.ndarray  # [batch, width]


class Backend(Protocol):
    """Runs a pair on token ids."""

    tokenizer: Tokenizer
    pad_id: int
    batch_tokens: int
    cheap_padding: int  # So many tokens of it cost a text less than a run of its own would.

    def run(self, batches: Iterable[tuple[np.ndarray, np.ndarray]]) -> Iterator[Signals]:
        """Yield the signals of each (ids, attention mask) in order."""
        ...


def sorted_batches(lengths: Sequence[int], batch_tokens: int, cheap_padding: int = 0) -> list[list[int]]:
    """Group row numbers, longest first, so that a padded batch fits `batch_tokens` and is mostly text."""
    batches: list[list[int]] = []
    for row in sorted(range(len(lengths)), key=lambda row: -lengths[row]):
        longest = lengths[batches[-1][0]] if batches else 0
        # The slack grows with the batch: a GPU gains more from a full batch than it loses to padding.
        too_short = longest - lengths[row] > max(0.15 * longest, batch_tokens / 256, cheap_padding)
        if not batches or too_short or (len(batches[-1]) + 1) * longest > batch_tokens:
            batches.append([])
        batches[-1].append(row)
    return batches


def pad(sequences: Sequence[Sequence[int]], pad_id: int) -> tuple[np.ndarray, np.ndarray]:
    """Return right-padded ids and their attention mask."""
    lengths = np.array([len(sequence) for sequence in sequences])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape, pad_id, dtype=np.int64)
    ids[mask] = np.concatenate(sequences)
    return ids, mask.astype(np.int64)


def run_sorted(backend: Backend, sequences: Sequence[Sequence[int]]) -> Iterator[tuple[int, Signals]]:
    """Yield each sequence's number and its own signals, with no batch axis and no padding."""
    check_stopped()
    batches = sorted_batches([len(sequence) for sequence in sequences], backend.batch_tokens, backend.cheap_padding)
    inputs = (pad([sequences[row] for row in rows], backend.pad_id) for rows in batches)
    for rows, (logits, gradients, scores, first_token) in zip(batches, backend.run(inputs), strict=True):
        check_stopped()
        for at, row in enumerate(rows):
            yield row, Signals(logits[at], gradients[at], scores[at, :, : len(sequences[row])], first_token[at])


def chunks(
    items: Iterable[Item], size_of: Callable[[Item], int], most: int = _CHUNK_CHARACTERS
) -> Iterator[list[Item]]:
    """Cut a stream into lists that are large enough to sort into full batches, and small enough to bound memory."""
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        size += size_of(item)
        if len(chunk) == _CHUNK_TEXTS or size >= most:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
