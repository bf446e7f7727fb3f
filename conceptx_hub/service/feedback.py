"""Keep clients' verdicts in the operator's file, and say so when that cannot be done."""

import asyncio
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from conceptx_hub.data.feedback import NoRoomError, Verdict, append_verdicts
from conceptx_hub.errors import ConceptXError
from conceptx_hub.service.metrics import Metrics
from conceptx_hub.service.refusals import RefusalError

logger = logging.getLogger(__name__)

NO_ROOM = {507: "The feedback file is full, or cannot be written. Nothing was stored."}


class FeedbackStore:
    def __init__(self, path: Path, limit: int, metrics: Metrics) -> None:
        self._path, self._limit, self._counts = path, limit, metrics.verdicts
        # A thread of its own keeps the order of arrival, and a slow disk then holds up no scoring.
        self._writer = ThreadPoolExecutor(1, "feedback")
        self._full_at: int | None = None  # The file's size when it first had no room.
        self._failing = False

    async def add(self, verdicts: Sequence[Verdict | None]) -> None:
        """Store all the verdicts, or refuse them all. None is feedback that held no verdict, and is only counted."""
        kept = [verdict for verdict in verdicts if verdict]
        self._counts.labels("ignored").inc(len(verdicts) - len(kept))
        if not kept:
            return
        try:
            await asyncio.wrap_future(self._writer.submit(self._write, kept))
        except RefusalError:
            self._counts.labels("refused").inc(len(kept))
            raise
        self._counts.labels("stored").inc(len(kept))

    async def state(self) -> str:
        if self._failing:
            return "failing"
        return "full" if self._full_at and await asyncio.to_thread(self._still_full) else "ok"

    def _still_full(self) -> bool:
        """A short verdict may yet fit, so only a smaller file counts as room."""
        full_at = self._full_at
        try:
            return full_at is not None and self._path.stat().st_size >= full_at
        except OSError:
            return False

    def _write(self, verdicts: Sequence[Verdict]) -> None:
        if not self._still_full():
            self._full_at = None
        try:
            append_verdicts(self._path, verdicts, self._limit)
        except NoRoomError as error:
            self._failing = False
            raise self._no_room(error) from None
        except (OSError, ConceptXError) as error:
            if not self._failing:
                self._failing = True
                logger.warning("Feedback is refused, since '%s' cannot be written: %s", self._path, error)
            message = "Nothing was stored: the feedback file cannot be written. The service's log says why."
            raise RefusalError(507, message, "feedback_failing") from None
        self._failing = False

    def _no_room(self, error: NoRoomError) -> RefusalError:
        if error.needed > self._limit:
            message = f"Nothing was stored: this is more than the whole feedback file may hold, {self._limit:,} bytes."
            return RefusalError(413, message, "batch_too_large")
        if self._full_at is None:
            self._full_at = error.size
            logger.warning(
                "Feedback is refused, since '%s' is full. Move it away, or raise --max-feedback.", self._path
            )
        return RefusalError(507, "Nothing was stored: the feedback file is full.", "feedback_full")
