"""The model's reading of whole texts, as arrays: windows are run, then joined."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from conceptx_hub.toxicity.gradients import sigmoid
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.scoring.batches import Backend, Signals, run_sorted
from conceptx_hub.toxicity.scoring.tokens import Encoded, encode, sum_by_word, word_spans
from conceptx_hub.toxicity.scoring.undisguise import Undisguised, undisguise_with_offsets


@dataclass(frozen=True)
class Reading:
    """`logits`, `gradients` and `first_token` are those of the text's most toxic window."""

    text: str
    logits: np.ndarray  # [outputs]
    gradients: np.ndarray  # [outputs, width]
    first_token: np.ndarray  # [width]
    probabilities: np.ndarray  # [outputs]: the highest in any window
    spans: list[tuple[int, int]]
    word_scores: np.ndarray  # [words, outputs]


def _join(text: Undisguised, encoded: Encoded, windows: Sequence[Signals]) -> Reading:
    probabilities = sigmoid(np.array([window.logits for window in windows]))
    highest = probabilities.max(0)
    token_scores = np.zeros((len(highest), len(encoded.offsets)))
    # A token is scored by its most toxic window, dimmed so that the liveliest word of a calm window stays faint.
    for at in np.argsort(probabilities[:, 0]).tolist():
        scores = windows[at].token_scores[:, 1:-1] * (probabilities[at] / np.maximum(highest, 1e-30))[:, None]
        token_scores[:, encoded.starts[at] : encoded.starts[at] + scores.shape[1]] = scores
    worst, spans = windows[int(probabilities[:, 0].argmax())], word_spans(text.plain)
    word_scores = sum_by_word(token_scores, encoded.offsets, spans)
    spans = [text.given_span(*span) for span in spans]
    return Reading(text.given, worst.logits, worst.gradients, worst.first_token, highest, spans, word_scores)


def read_texts(
    backend: Backend, texts: Sequence[str], manifest: Manifest, advance: Callable[[int], object]
) -> list[Reading]:
    """Read texts in batches of similar length. `advance(1)` is called as each text finishes."""
    read = [undisguise_with_offsets(text) if manifest.undisguise else Undisguised(text, text) for text in texts]
    encoded = encode(backend.tokenizer, [text.plain for text in read], manifest.window)
    places = [(row, at) for row, one in enumerate(encoded) for at in range(len(one.windows))]
    pending: list[dict[int, Signals]] = [{} for _ in texts]
    readings = {}
    for place, signals in run_sorted(backend, [ids for one in encoded for ids in one.windows]):
        row, at = places[place]
        pending[row][at] = signals
        if len(pending[row]) == len(encoded[row].windows):
            readings[row] = _join(read[row], encoded[row], [pending[row].pop(at) for at in sorted(pending[row])])
            advance(1)
    return [readings[row] for row in range(len(texts))]
