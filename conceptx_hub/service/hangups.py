"""Note SIGHUP. This imports little, so that it can begin before everything else has loaded."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Literal

# The one kind of queue that a signal's handler, or a finalizer, may safely put to.
Wakeups = SimpleQueue[Literal["reload", "freed", "close"]]


@contextmanager
def noting_hangups() -> Iterator[Wakeups]:
    """Yield a queue that gets "reload" at each SIGHUP, which then no longer ends the process."""
    wakeups = Wakeups()
    if not hasattr(signal, "SIGHUP"):  # Windows has none.
        yield wakeups
        return
    before = signal.signal(signal.SIGHUP, lambda *_: wakeups.put("reload"))
    try:
        yield wakeups
    finally:
        signal.signal(signal.SIGHUP, before)
