"""Progress bars, always on standard error so that standard output stays clean for results."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress_bar(
    items: Iterable[Any] | None = None, *, label: str, total: int | None = None, show: bool = True, **options: Any
) -> tqdm:
    """Return a bar that redraws rarely when it goes to a log file."""
    interval = 0.1 if sys.stderr.isatty() else 15.0
    return tqdm(items, desc=label, total=total, disable=not show, mininterval=interval, maxinterval=60, **options)
