"""Note SIGHUP. This imports little, so that it can begin before everything else has loaded."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue

Wakeups = SimpleQueue[None]  # The one kind of queue that a signal's handler may safely put to.


@contextmanager
def noting_hangups() -> Iterator[Wakeups]:
    """Yield a queue that gets an item at each SIGHUP, which then no longer ends the process."""
    wakeups = Wakeups()
    if not hasattr(signal, "SIGHUP"):  # Windows has none.
        yield wakeups
        return
    before = signal.signal(signal.SIGHUP, lambda *_: wakeups.put(None))
    try:
        yield wakeups
    finally:
        signal.signal(signal.SIGHUP, before)
