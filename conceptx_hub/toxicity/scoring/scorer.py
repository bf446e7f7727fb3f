"""The one way from texts to a model's readings of them, as arrays: their parts are run, then joined."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from conceptx_hub.checks import check_texts
from conceptx_hub.toxicity.gradients import sigmoid
from conceptx_hub.toxicity.learned import Learned
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.scoring.batches import Backend, Signals, chunks, run_sorted
from conceptx_hub.toxicity.scoring.preparation import Encoded, prepare
from conceptx_hub.toxicity.scoring.windows import Part, discount_share, long_text_window, sentence_around
from conceptx_hub.toxicity.text.markup import Post
from conceptx_hub.toxicity.text.words import word_spans

_SUSPECT_LOGIT = -2.5  # A kind that is this likely in a window may be plain in one sentence of it.
_UNSEEN_COUNTS_FROM = 0.5  # Below this toxicity, an address or a class would only add noise to a text's score.
_RESPELLED_MARGIN = 0.02  # So that a real accent, as in "café", changes no score.


@dataclass(frozen=True)
class Reading:
    """`logits`, `gradients`, `first_token` and `ids` are those of the text's most toxic part."""

    post: Post
    logits: np.ndarray  # [outputs]
    gradients: np.ndarray  # [outputs, width]
    first_token: np.ndarray  # [width]
    probabilities: np.ndarray  # [outputs]: the highest in any part
    spans: list[tuple[int, int]]
    word_scores: np.ndarray  # [words, outputs]
    ids: Sequence[int] = ()  # Without the special tokens.

    @property
    def text(self) -> str:
        return self.post.given


def with_learned(signals: Signals, ids: Sequence[int], learned: Learned) -> Signals:
    """Add a learned term to the verdict's logit, gradient and token scores. The first token is no word."""
    logits, gradients, token_scores = (array.copy() for array in signals[:3])
    pushes = learned.pushes(ids[1:-1])
    logits[0] += learned.term(signals.first_token, pushes)
    gradients[0] += learned.direction
    token_scores[0, 1:-1] += pushes
    return Signals(logits, gradients, token_scores, signals.first_token)


def _sum_by_word(token_scores: np.ndarray, offsets: np.ndarray, spans: Sequence[tuple[int, int]]) -> np.ndarray:
    """Add [outputs, tokens] scores into the word that each token touches: [words, outputs]."""
    totals = np.zeros((len(spans), len(token_scores)))
    if spans:
        starts, ends = np.fromiter(chain.from_iterable(spans), int).reshape(-1, 2).T
        # RoBERTa trims a token's leading space, which leaves no span to the words that stand for one symbol.
        first = np.minimum(offsets[:, 0], offsets[:, 1] - 1)
        word = np.minimum(np.searchsorted(ends, first, side="right"), len(spans) - 1)
        touches = (starts[word] < offsets[:, 1]) & (first < ends[word])
        np.add.at(totals, word[touches], token_scores.T[touches])
    return totals


class _Tally:
    """One text's reading so far. Its parts may be added in any order."""

    def __init__(self, encoded: Encoded, manifest: Manifest) -> None:
        self.text, self.encoded, self.manifest = encoded.text, encoded, manifest
        outputs, tokens = len(manifest.thresholds), len(encoded.offsets)
        self.worst: Signals | None = None
        self.worst_part: Part = (0, 0)
        self.highest = np.zeros(outputs)
        self.token_scores = np.zeros((outputs, tokens))
        self.scored_at = np.full(tokens, -np.inf)  # The verdict's logit in the part that scored each token.

    def add(self, part: Part, signals: Signals) -> None:
        start, end = part
        if discount := self.manifest.long_text_discount * discount_share(part, len(self.scored_at)):
            signals = signals._replace(logits=signals.logits - discount)
        toxicity, probabilities = signals.logits[0], sigmoid(signals.logits)
        if self.worst is None or toxicity > self.worst.logits[0]:
            self.worst, self.worst_part = signals, part
        np.maximum(self.highest, probabilities, out=self.highest)
        # A token is scored by its most toxic part, dimmed so that the liveliest word of a calm part stays faint.
        scores = signals.token_scores[:, 1:-1] * probabilities[:, None]
        if self.encoded.sentences:
            # Gradients shrink where a score saturates, so the parts' own scales would favour the calm ones.
            scores *= probabilities[:, None] ** 2 / np.maximum(np.abs(scores).max(1, keepdims=True), 1e-30)
        np.copyto(self.token_scores[:, start:end], scores, where=toxicity >= self.scored_at[start:end])
        np.maximum(self.scored_at[start:end], toxicity, out=self.scored_at[start:end])

    def suspect_sentences(self, part: Part, signals: Signals) -> list[Part]:
        """Return the sentence that holds a part's highest-scored token, for the verdict and for each likely kind."""
        if not self.encoded.sentences:
            return []
        own = len(signals.logits) - self.manifest.added_concepts  # An added concept changes no other score.
        outputs = [0, *(at for at in range(1, own) if signals.logits[at] >= _SUSPECT_LOGIT)]
        tokens = (part[0] + signals.token_scores[outputs, 1:-1].argmax(1)).tolist()
        size = long_text_window(self.manifest.window)
        return [sentence_around(self.encoded.sentences, token, size) for token in tokens]

    def weight(self) -> float:
        """Of a text's readings, the one with the most counts."""
        toxicity = float(self.highest[0])
        if self.encoded.unseen and toxicity < _UNSEEN_COUNTS_FROM:
            return -1
        return toxicity - _RESPELLED_MARGIN * self.text.respelled

    def reading(self, post: Post) -> Reading:
        worst, spans = self.worst, word_spans(self.text.plain)
        assert worst is not None
        word_scores = _sum_by_word(self.token_scores, self.encoded.offsets, spans) / np.maximum(self.highest, 1e-30)
        spans = [self.text.given_span(*span) for span in spans]
        ids = self.encoded.ids_of(self.worst_part)[1:-1]
        return Reading(post, worst.logits, worst.gradients, worst.first_token, self.highest, spans, word_scores, ids)


@dataclass(frozen=True)
class Scorer:
    """A back end, with the manifest of the pair that it runs."""

    backend: Backend
    manifest: Manifest

    def read(self, texts: Sequence[str], advance: Callable[[int], object] | None = None) -> Iterator[Reading]:
        """Yield each text's reading in order, in bounded memory. `advance(1)` is called as each text finishes."""
        check_texts(texts)
        for chunk in chunks(texts, len):
            yield from self._read_together(list(map(Post, chunk)), advance or (lambda _: None))

    def _run(self, parts: Sequence[tuple[_Tally, Part]]) -> Iterator[tuple[_Tally, Part, Signals]]:
        """Parts with the same tokens are run once. A long text's readings share most of theirs."""
        alike: dict[tuple[int, ...], list[tuple[_Tally, Part]]] = {}
        for tally, part in parts:
            alike.setdefault(tuple(tally.encoded.ids_of(part)), []).append((tally, part))
        sequences, learned = list(alike), self.manifest.learned
        for at, own in run_sorted(self.backend, sequences):
            signals = with_learned(own, sequences[at], learned) if learned else own
            for tally, part in alike[sequences[at]]:
                tally.add(part, signals)
                yield tally, part, signals

    def _read_together(self, posts: Sequence[Post], advance: Callable[[int], object]) -> list[Reading]:
        """With a `long_text_discount`, each window of a long text then has its most suspect sentences read alone."""
        manifest, by_sentence = self.manifest, self.manifest.long_text_discount > 0
        prepared = (prepare(self.backend.tokenizer, post, manifest, by_sentence=by_sentence) for post in posts)
        by_text = [[_Tally(encoded, manifest) for encoded in versions] for versions in prepared]
        row_of = {tally: row for row, own in enumerate(by_text) for tally in own}
        unread = [sum(len(tally.encoded.parts) for tally in own) for own in by_text]
        readings: dict[int, Reading] = {}
        sentences: dict[tuple[_Tally, Part], None] = {}  # A set that keeps its order.

        def count_off(row: int) -> None:
            unread[row] -= 1
            if not unread[row]:
                readings[row] = max(by_text[row], key=_Tally.weight).reading(posts[row])
                advance(1)

        for tally, part, signals in self._run([(one, part) for one in row_of for part in one.encoded.parts]):
            for sentence in tally.suspect_sentences(part, signals):
                if sentence != part and (tally, sentence) not in sentences:
                    sentences[tally, sentence] = None
                    unread[row_of[tally]] += 1
            count_off(row_of[tally])
        for tally, _, _ in self._run(list(sentences)) if sentences else ():
            count_off(row_of[tally])
        return [readings[row] for row in range(len(posts))]
