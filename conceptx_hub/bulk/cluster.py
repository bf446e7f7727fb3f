"""Start or join Ray, quietly, and with none of its calls to the outside."""

import logging
import os
import secrets
import socket
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from conceptx_hub.errors import ConceptXError

_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # On Linux too, this keeps a new Ray on loopback. Otherwise it finds its address by a route to a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
_OBJECT_STORE_BYTES = 256 << 20  # Only the list of parts passes through it, never rows.


def without_outside_calls() -> AbstractContextManager:
    """Call before Ray is imported, and start any node within the block.

    Even with statistics off and no dashboard, the dashboard's process asks three clouds' metadata services where it
    runs. No setting stops that, and nothing here needs the process, so it is not started.
    """
    os.environ.update(_SETTINGS)
    return mock.patch("ray._private.node.Node.start_api_server")


def check_address(address: str | None) -> None:
    """Refuse at once an address that Ray would try for minutes."""
    if address in (None, "auto"):
        return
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
def connected(address: str | None, workers: int | None) -> Iterator[None]:
    """Join the cluster at `address`, or start a private one for the length of the block."""
    with without_outside_calls():
        import ray

        local = {"num_cpus": workers, "include_dashboard": False, "object_store_memory": _OBJECT_STORE_BYTES}
        if not address:
            os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))  # Or Ray writes one in the home folder.
        try:
            ray.init(address or "local", logging_level="ERROR", log_to_driver=False, **({} if address else local))
        except Exception as error:  # A slow start raises the bare class.
            cause = f"Cannot {'join' if address else 'start'} Ray: {_last_line(error).rstrip('.')}."
            raise ConceptXError(f"{cause} If the machine was busy, run the same command again.") from error
    try:
        import ray.data

        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = False
        context.execution_no_progress_timeout_s = -1  # A large model takes long over a part.
        context.issue_detectors_config.detectors = []  # They need the dashboard's process.
        for handler in logging.getLogger("ray.data").handlers:
            if handler.name == "console":  # Its log files still get everything.
                handler.setLevel(logging.CRITICAL)
        yield
    except ray.exceptions.RayError as error:
        raise ConceptXError(f"Ray failed: {_last_line(error)} The same command goes on from here.") from error
    finally:
        ray.shutdown()


def cluster_resources() -> Mapping[str, float]:
    import ray

    return ray.cluster_resources()


def map_on_actors(
    actor: Callable, argument: object, items: Sequence[dict[str, Any]], *, workers: int, on_gpus: bool = False
) -> Iterator[dict[str, Any]]:
    """Make `workers` of `actor(argument)`, and yield their answers to the items, in any order.

    Ray retries a dead actor's item without limit. A limit would run out in the seconds before it knows a node is dead.
    """
    import ray.data

    answers = ray.data.from_items(list(items), override_num_blocks=len(items)).map(
        actor,
        fn_constructor_args=[argument],
        compute=ray.data.ActorPoolStrategy(size=min(workers, len(items)), max_tasks_in_flight_per_actor=1),
        num_cpus=1,
        num_gpus=int(on_gpus),
    )
    for batch in answers.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        yield from batch.to_pylist()
