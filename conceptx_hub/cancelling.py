"""The one way to stop a model that another thread is running. It stops at its next batch or layer."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


class StoppedError(Exception):
    """Nobody is waiting for this work any more."""


@contextmanager
def stopped_by(event: Event) -> Iterator[None]:
    """Let an event stop the work that this thread does within the block."""
    token = _stop.set(event)
    try:
        yield
    finally:
        _stop.reset(token)


def check_stopped(*_: object) -> None:
    """Raise if this thread's work was stopped. It also serves as a torch module's hook."""
    if (event := _stop.get()) and event.is_set():
        raise StoppedError
