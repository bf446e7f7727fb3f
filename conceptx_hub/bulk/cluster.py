"""Workers on a Ray cluster, where each is an actor."""

import logging
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from typing import Any
from urllib.parse import urlsplit

import ray

from conceptx_hub.bulk.workers import Pool, Task, Worker, WorkerDiedError
from conceptx_hub.errors import ConceptXError

logger = logging.getLogger(__name__)


class _Actor:
    def __init__(self, task: Task) -> None:
        self.task, self.warnings = task, BufferingHandler(capacity=sys.maxsize)
        logging.getLogger("conceptx_hub.data").addHandler(self.warnings)

    def run(self, item: Any) -> tuple[Any, list[str]]:
        """Return the answer and any doubts about a file, since a node's own log never reaches the user."""
        self.warnings.flush()
        return self.task(item), [record.getMessage() for record in self.warnings.buffer]


def _start_actor(task: Task, gpu: int | None) -> Worker:
    actor = ray.remote(num_cpus=1, num_gpus=int(gpu is not None))(_Actor).remote(task)

    def run(item: Any) -> Any:
        try:
            answer, warnings = ray.get(actor.run.remote(item))
        except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError) as error:
            raise WorkerDiedError from error
        for warning in warnings:
            logger.warning("%s", warning)
        return answer

    return Worker(run, lambda: ray.kill(actor))


def _check(address: str) -> None:
    """Refuse at once an address that Ray would try for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        if parts.path or not (parts.hostname and parts.port):
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except ValueError:
        raise ConceptXError(f"--address takes auto or the head's HOST:PORT, not '{address}'.") from None
    except OSError as error:
        raise ConceptXError(f"No Ray cluster answers at {address}: {error.strerror or error}.") from error


def _last_line(error: BaseException) -> str:
    return str(error).strip().rpartition("\n")[2] or type(error).__name__


@contextmanager
def joined(address: str) -> Iterator[Pool]:
    """Join a running cluster for the length of the block."""
    if address != "auto":
        _check(address)
    try:
        ray.init(address, logging_level="ERROR", log_to_driver=False)
    except Exception as error:  # A slow start raises the bare class.
        cause = f"Cannot join Ray: {_last_line(error).rstrip('.')}."
        raise ConceptXError(f"{cause} If the machine was busy, run the same command again.") from error
    try:
        resources = ray.cluster_resources()
        yield Pool(max(1, int(resources.get("CPU", 0))), int(resources.get("GPU", 0)), _start_actor)
    except ray.exceptions.RayError as error:
        raise ConceptXError(f"Ray failed: {_last_line(error)} The same command goes on from here.") from error
    finally:
        ray.shutdown()
