"""Bounded lines of work that can be watched and stopped.

Gradio's own queue has one limit for every route, and makes bad input wait its turn before it is refused. So Gradio
starts each request at once, and the request joins a queue only after its checks.
"""

from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from contextvars import copy_context
from threading import BoundedSemaphore, Event
from typing import Any, Generic, NamedTuple, TypeVar

from conceptx_hub.cancelling import StoppedError, check_stopped, stopped_by
from conceptx_hub.errors import ConceptXError

Result = TypeVar("Result")

_REPORT_SECONDS = 0.2


class Progress(NamedTuple):
    label: str
    done: int = 0
    total: int = 0


# Work yields its progress, and last its result or a ConceptXError. Closing it stops the work.
Steps = Generator[Progress | ConceptXError | Result, None, None]


class Job(Generic[Result]):
    """Work in a queue."""

    def __init__(self, steps: Steps[Result], workers: ThreadPoolExecutor) -> None:
        self._progress = Progress("Waiting in the queue")
        self._stopped = Event()
        # ZeroGPU finds the visitor, whose quota pays, in the context.
        self.future = workers.submit(copy_context().run, self._drive, steps)

    def _drive(self, steps: Steps[Result]) -> Any:
        self._progress, last = Progress("Starting"), None
        with closing(steps):
            for last in steps:
                if self._stopped.is_set():
                    raise StoppedError
                if isinstance(last, Progress):
                    self._progress = last
        return last

    def result(self) -> Result:
        result = self.future.result()
        if isinstance(result, ConceptXError):
            raise result
        return result

    def follow(self) -> Generator[Progress, None, Result]:
        """Yield the progress a few times a second, and return the result. Closing this stops the work."""
        try:
            while wait([self.future], _REPORT_SECONDS).not_done:
                yield self._progress
            return self.result()
        finally:
            self._stopped.set()
            self.future.cancel()


class JobQueue:
    """First come, first served, with room for `capacity` jobs, running or waiting."""

    def __init__(self, name: str, *, capacity: int, workers: int = 1) -> None:
        self.name, self.capacity = name, capacity
        self._free = BoundedSemaphore(capacity)
        self._workers = ThreadPoolExecutor(workers, name)

    def submit(self, steps: Steps[Result]) -> Job[Result]:
        if not self._free.acquire(blocking=False):
            raise ConceptXError(f"The queue for {self.name} is full. Try again in a moment.")
        job = Job(steps, self._workers)
        job.future.add_done_callback(lambda _: self._free.release())
        return job


def awaiting(future: Future[Result], progress: Callable[[], Progress], stop: Callable[[], object]) -> Steps[Result]:
    try:
        while wait([future], _REPORT_SECONDS).not_done:
            yield progress()
        yield future.result()
    except ConceptXError as error:
        yield error  # Raised in a ZeroGPU worker, it would lose its message.
    finally:
        stop()


def as_steps(label: str, work: Callable[[Callable[[int, int], None]], Result]) -> Steps[Result]:
    """Run a function that takes a progress callback in a thread of its own. Closing the steps stops it."""
    progress, stop = Progress(label), Event()

    def report(done: int, total: int) -> None:
        nonlocal progress
        check_stopped()
        progress = Progress(label, done, total)

    def run() -> Result:
        with stopped_by(stop):
            return work(report)

    with ThreadPoolExecutor(1) as thread:
        yield from awaiting(thread.submit(run), lambda: progress, stop.set)
