"""Share a model between requests: small ones are scored together, and large ones on threads of their own.

A small request therefore never waits for a large one; the operating system shares the cores between them.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from threading import Event, Lock
from typing import Any

from conceptx_hub.cancelling import stopped_by
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.scoring.batches import chunks

# Work is measured in bytes of UTF-8, since a byte is at most about one token in any script.
_SMALL_REQUEST_BYTES = 2048
BATCH_BYTES = 8192
_BYTES_FOR_EACH_TEXT = 16  # What even the shortest text costs.
_SPARE_LARGE_THREADS = 2  # No request can take these, so a merely long comment need not wait for a huge one.


class Scoring(Future[list[Any]]):
    """A request, whose result is `convert(result)` for each text. Cancelling it drops the work still to be done."""

    def __init__(self, texts: Sequence[str], convert: Callable[[ToxicityResult], Any]) -> None:
        super().__init__()
        self.texts, self.convert = texts, convert
        self.sizes = [len(text.encode()) + _BYTES_FOR_EACH_TEXT for text in texts]
        self.size = sum(self.sizes)
        self.small = self.size <= _SMALL_REQUEST_BYTES
        self.answers: dict[int, Any] = {}  # So far, by row.
        self.ended = Event()
        self.add_done_callback(lambda _: self.ended.set())

    def answer(self, rows: Sequence[int], results: Iterator[ToxicityResult]) -> None:
        self.answers |= {row: self.convert(next(results)) for row in rows}
        if len(self.answers) == len(self.texts):
            with suppress(InvalidStateError):
                self.set_result([self.answers[row] for row in range(len(self.texts))])


class Batcher:
    def __init__(
        self, explain: Callable[[list[str]], list[ToxicityResult]], workers: int = 1, batch_bytes: int = BATCH_BYTES
    ) -> None:
        self._explain, self._workers, self._batch_bytes = explain, workers, batch_bytes
        self._small_pool = ThreadPoolExecutor(workers, "small-requests")
        self._large_pool = ThreadPoolExecutor(workers + _SPARE_LARGE_THREADS, "large-requests")
        self._waiting: deque[Scoring] = deque()
        self._gathering = Lock()

    def close(self) -> None:
        self._small_pool.shutdown(cancel_futures=True)
        self._large_pool.shutdown(cancel_futures=True)

    def submit(self, request: Scoring) -> Scoring:
        if request.small:
            self._waiting.append(request)
            self._small_pool.submit(self._score_waiting)
        else:
            longest_first = sorted(range(len(request.sizes)), key=request.sizes.__getitem__, reverse=True)
            batches = deque(chunks(longest_first, request.sizes.__getitem__, self._batch_bytes))
            for _ in range(self._workers):
                self._large_pool.submit(self._score_in_turn, request, batches)
        return request

    def _score_waiting(self) -> None:
        """Score whatever gathered during the last batch. No request is held back to fill one."""
        batch, size = [], 0
        with self._gathering:
            while self._waiting and size + self._waiting[0].size <= self._batch_bytes:
                if not (request := self._waiting.popleft()).cancelled():
                    batch.append((request, range(len(request.texts))))
                    size += request.size
        if batch:
            self._score(batch)

    def _score(self, batch: Sequence[tuple[Scoring, Sequence[int]]]) -> None:
        try:
            results = iter(self._explain([request.texts[row] for request, rows in batch for row in rows]))
            for request, rows in batch:
                request.answer(rows, results)
        except Exception as error:
            if len(batch) > 1:  # One request's failure must not become its neighbours'.
                for part in batch:
                    self._score([part])
            else:
                with suppress(InvalidStateError):
                    batch[0][0].set_exception(error)

    def _score_in_turn(self, request: Scoring, batches: deque[list[int]]) -> None:
        """Each batch joins the back of the pool's queue, so large requests take turns."""
        with self._gathering:
            rows = batches.popleft() if batches and not request.done() else None
        if rows:
            with stopped_by(request.ended):
                self._score([(request, rows)])
            self._large_pool.submit(self._score_in_turn, request, batches)
