"""Progress bars, always on standard error so that standard output stays clean for results."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm


def progress_bar(
    items: Iterable[Any] | None = None, *, label: str, total: int | None = None, show: bool = True, **options: Any
) -> tqdm:
    """Return a bar that redraws rarely when it goes to a log file."""
    interval = 0.1 if sys.stderr.isatty() else 15.0
    return tqdm(items, desc=label, total=total, disable=not show, mininterval=interval, maxinterval=60, **options)


@contextmanager
def reporting(label: str, **options: Any) -> Iterator[Callable[[int, int], object]]:
    """Yield an `on_progress` that draws a bar, which a log file gets only for long work."""
    with progress_bar(label=label, delay=0.1 if sys.stderr.isatty() else 15, **options) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show
