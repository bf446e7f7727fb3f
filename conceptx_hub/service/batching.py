"""Share the model between requests: small ones are scored together, and large ones on threads of their own.

A small request therefore never waits for a large one; the operating system shares the cores between them.
The queues and counts are touched only on the event loop, and so need no locks.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event
from typing import Any, TypeVar

from conceptx_hub.cancelling import stopped_by
from conceptx_hub.service.metrics import Metrics
from conceptx_hub.service.refusals import RefusalError
from conceptx_hub.service.settings import Settings
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.results import ToxicityResult

# Work is measured in bytes of UTF-8, since a byte is at most about one token in any script.
SMALL_REQUEST_BYTES = 2048
BATCH_BYTES = 8192
_BYTES_FOR_EACH_TEXT = 16  # What even the shortest text costs.
_SPARE_LARGE_THREADS = 2  # No request can take these, so a merely long comment need not wait for a huge one.

Answer = TypeVar("Answer")
Convert = Callable[[ToxicityResult], Any]


def _size(text: str) -> int:
    return len(text.encode()) + _BYTES_FOR_EACH_TEXT


def _split(sizes: Sequence[int]) -> Iterator[list[int]]:
    """Group row numbers into batches of texts of similar length, longest first."""
    rows: list[int] = []
    total = 0
    for row in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True):
        if rows and total + sizes[row] > BATCH_BYTES:
            yield rows
            rows, total = [], 0
        rows.append(row)
        total += sizes[row]
    yield rows


@dataclass(frozen=True, eq=False)
class _SmallRequest:
    texts: Sequence[str]
    convert: Convert
    size: int
    answers: asyncio.Future[list[Any]]


class Batcher:
    def __init__(self, explainer: ToxicityExplainer, settings: Settings, metrics: Metrics) -> None:
        self._explainer, self._settings, self._metrics = explainer, settings, metrics
        self._small_pool = ThreadPoolExecutor(settings.workers, "small-requests")
        self._large_pool = ThreadPoolExecutor(settings.workers + _SPARE_LARGE_THREADS, "large-requests")
        self._waiting: deque[_SmallRequest] = deque()
        self._workers: set[asyncio.Task[None]] = set()
        self._requests = {"small": 0, "large": 0}
        self._large_bytes = 0

    def close(self) -> None:
        self._small_pool.shutdown(cancel_futures=True)
        self._large_pool.shutdown(cancel_futures=True)

    async def score(self, texts: Sequence[str], convert: Callable[[ToxicityResult], Answer]) -> list[Answer]:
        """Return `convert(result)` for each text. Cancelling this drops the work that is still to be done."""
        if not texts:
            return []
        sizes = [_size(text) for text in texts]
        if (size := sum(sizes)) <= SMALL_REQUEST_BYTES:
            with self._admitted("small", 0):
                return await self._score_small(texts, convert, size)
        with self._admitted("large", size):
            return await self._score_large(texts, convert, sizes)

    @contextmanager
    def _admitted(self, kind: str, large_bytes: int) -> Iterator[None]:
        too_much = large_bytes and self._large_bytes >= self._settings.max_queued_bytes
        if too_much or self._requests[kind] >= self._settings.max_queue:
            raise RefusalError(429, "Quota exceeded: the queue is full. Try again shortly.", "rate_limit_exceeded")
        self._requests[kind] += 1
        self._large_bytes += large_bytes
        try:
            with self._metrics.queued.labels(kind).track_inprogress():
                yield
        finally:
            self._requests[kind] -= 1
            self._large_bytes -= large_bytes

    def _explain(self, texts: list[str]) -> list[ToxicityResult]:
        results = self._explainer.explain(texts)
        self._metrics.batch_texts.observe(len(results))
        self._metrics.scored.inc(len(results))
        self._metrics.flagged.inc(sum(result.toxic for result in results))
        return results

    async def _score_small(self, texts: Sequence[str], convert: Convert, size: int) -> list[Any]:
        request = _SmallRequest(texts, convert, size, asyncio.get_running_loop().create_future())
        self._waiting.append(request)
        self._workers = {worker for worker in self._workers if not worker.done()}
        if len(self._workers) < self._settings.workers:
            self._workers.add(asyncio.create_task(self._work_through_waiting()))
        return await request.answers

    async def _work_through_waiting(self) -> None:
        """Score whatever gathered during the last batch. No request is held back to fill one."""
        while self._waiting:
            batch, size = [], 0
            while self._waiting and size + self._waiting[0].size <= BATCH_BYTES:
                if not (request := self._waiting.popleft()).answers.cancelled():
                    batch.append(request)
                    size += request.size
            if batch:
                await self._answer(batch)

    async def _answer(self, batch: list[_SmallRequest]) -> None:
        try:
            answers = await asyncio.get_running_loop().run_in_executor(self._small_pool, self._score_together, batch)
        except Exception as error:
            if len(batch) > 1:  # One request's failure must not become its neighbours'.
                for request in batch:
                    await self._answer([request])
            elif not batch[0].answers.cancelled():
                batch[0].answers.set_exception(error)
            return
        for request, own in zip(batch, answers, strict=True):
            if not request.answers.cancelled():
                request.answers.set_result(own)

    def _score_together(self, batch: list[_SmallRequest]) -> list[list[Any]]:
        results = iter(self._explain([text for request in batch for text in request.texts]))
        return [[request.convert(next(results)) for _ in request.texts] for request in batch]

    async def _score_large(self, texts: Sequence[str], convert: Convert, sizes: list[int]) -> list[Any]:
        """Each batch joins the back of the pool's queue, so large requests take turns."""
        stop, batches = Event(), _split(sizes)
        answers: list[Any] = [None] * len(texts)

        def score_rows(rows: list[int]) -> None:
            with stopped_by(stop):
                results = self._explain([texts[row] for row in rows])
            for row, result in zip(rows, results, strict=True):
                answers[row] = convert(result)

        async def submit_in_turn() -> None:
            for rows in batches:
                await asyncio.get_running_loop().run_in_executor(self._large_pool, score_rows, rows)

        try:
            await asyncio.gather(*(submit_in_turn() for _ in range(self._settings.workers)))
        finally:
            stop.set()
        return answers
