"""Hand items to workers, and replace any worker that dies. On one machine, each is a process."""

import logging
import os
import shutil
import signal
import subprocess
from collections import Counter, deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import suppress
from multiprocessing import Pipe, get_context, parent_process
from threading import Thread
from typing import Any, NamedTuple

from joblib import cpu_count

_MOST_DEATHS = 5

Task = Callable[[Any], Any]


class WorkerDiedError(Exception):
    """Its process or its node has gone."""


class Worker(NamedTuple):
    run: Task  # It waits for the answer.
    stop: Callable[[], object]


class Pool(NamedTuple):
    """Where workers run."""

    cpus: int
    gpus: int
    start: Callable[[Task, int | None], Worker]  # Given the number of its GPU, if it gets one.

    def map(self, task: Task, items: Sequence[Any], count: int, *, on_gpus: bool = False) -> Generator:
        """Yield each item with its answer, in any order. If it kills every worker that tries, that is an error."""
        waiting, deaths = deque(items), Counter[Any]()
        workers: dict[int, Worker] = {}
        busy: dict[Future, tuple[int, Any]] = {}

        def give(place: int) -> None:
            if place not in workers:
                workers[place] = self.start(task, place % self.gpus if on_gpus else None)
            item = waiting.popleft()
            busy[threads.submit(workers[place].run, item)] = place, item

        with ThreadPoolExecutor(count) as threads:
            try:
                for place in range(min(count, len(items))):
                    give(place)
                while busy:
                    place, item = busy.pop(done := next(as_completed(busy)))
                    try:
                        yield item, done.result()
                    except WorkerDiedError:
                        workers.pop(place).stop()
                        deaths[item] += 1
                        if deaths[item] < _MOST_DEATHS:
                            waiting.appendleft(item)
                        else:
                            yield item, WorkerDiedError(f"{_MOST_DEATHS} workers died, perhaps for lack of memory")
                    if waiting:
                        give(place)
                    elif place in workers:
                        workers.pop(place).stop()  # On a cluster that has lost a node, another waits for its room.
            finally:
                for worker in workers.values():
                    worker.stop()


def _gpus() -> list[str]:
    if not shutil.which("nvidia-smi"):
        return []
    listed = subprocess.run(
        ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"], capture_output=True, text=True
    )
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", listed.stdout).replace(",", " ").split()
    return [] if listed.returncode or "-1" in visible else visible


def _end_with_the_command() -> None:
    parent_process().join()  # type: ignore[union-attr]
    os._exit(1)


def _serve(pipe: Any, task: Task, gpu: int | None) -> None:
    os.environ["CUDA_VISIBLE_DEVICES"] = "" if gpu is None else _gpus()[gpu]
    logging.getLogger("conceptx_hub.toxicity").setLevel(logging.ERROR)  # The command has given these warnings.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_the_command, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(task(pipe.recv()))


def _start_process(task: Task, gpu: int | None) -> Worker:
    ours, theirs = Pipe()
    with theirs:
        (process := get_context("spawn").Process(target=_serve, args=(theirs, task, gpu))).start()

    def run(item: Any) -> Any:
        try:
            ours.send(item)
            return ours.recv()
        except (EOFError, OSError) as error:
            raise WorkerDiedError from error

    return Worker(run, process.kill)


def this_machine() -> Pool:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # Or each worker would start a thread for every core.
    return Pool(cpu_count(), len(_gpus()), _start_process)
