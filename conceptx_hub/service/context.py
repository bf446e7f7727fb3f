"""What the routes of every protocol share."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import TypeVar

from fastapi import Request

from conceptx_hub.cancelling import StoppedError
from conceptx_hub.service.bodies import BodyReader
from conceptx_hub.service.feedback import FeedbackStore
from conceptx_hub.service.keys import Keys, offered_key
from conceptx_hub.service.metrics import Metrics
from conceptx_hub.service.refusals import RefusalError
from conceptx_hub.service.served import ServedModel
from conceptx_hub.service.settings import Settings
from conceptx_hub.toxicity.batching import Scoring
from conceptx_hub.toxicity.results import ToxicityResult

# Bodies in hand, as multiples of the largest. Those that show no key yet have their own, so they crowd out no others.
_BODIES = 64
_BODIES_WITHOUT_A_KEY = 16
_QUEUED_BODIES = 8  # Text in large requests, in the same unit. It bounds the memory that their results take.

Answer = TypeVar("Answer")


class Context:
    def __init__(self, settings: Settings, keys: Keys, metrics: Metrics, model: Callable[[], ServedModel]) -> None:
        self.settings, self.keys, self.metrics, self.current_model = settings, keys, metrics, model
        self.feedback = FeedbackStore(settings.feedback, settings.max_feedback, metrics) if settings.feedback else None
        self._in_hand: dict[str, set[Scoring]] = {"small": set(), "large": set()}  # Touched only on the event loop.
        self._bodies, self._keyless_bodies = BodyReader(settings, _BODIES), BodyReader(settings, _BODIES_WITHOUT_A_KEY)

    def body(self, request: Request, *, keys_inside: bool = False) -> AbstractAsyncContextManager[bytes]:
        """Check the key, and only then read the body. With `keys_inside`, the caller checks those of its parts."""
        try:
            self.keys.check(offered_key(request.query_params, request.headers))
        except RefusalError:
            if not keys_inside:
                raise
            return self._keyless_bodies.read(request)
        return self._bodies.read(request)

    async def score(
        self, request: Request, model: ServedModel, texts: Sequence[str], convert: Callable[[ToxicityResult], Answer]
    ) -> list[Answer]:
        """Return `convert(result)` for each text, or give the work up when the client hangs up.

        `convert` outlives the request until garbage is collected, so it should not hold the model.
        """
        if not texts:
            return []
        scoring = Scoring(texts, convert)
        queue = self._in_hand[kind := "small" if scoring.small else "large"]
        too_much = not scoring.small and sum(one.size for one in queue) >= _QUEUED_BODIES * self.settings.max_body
        if too_much or len(queue) >= self.settings.max_queue:
            raise RefusalError(429, "Quota exceeded: the queue is full. Try again shortly.", "rate_limit_exceeded")
        queue.add(scoring)
        answers = asyncio.wrap_future(model.batcher.submit(scoring))
        hung_up = asyncio.ensure_future(request.receive())  # After the body, no other message can come.
        try:
            with self.metrics.queued.labels(kind).track_inprogress():
                await asyncio.wait((answers, hung_up), return_when=asyncio.FIRST_COMPLETED)
            if not answers.done():
                raise StoppedError
            return answers.result()
        finally:
            queue.remove(scoring)
            for work in (scoring, answers, hung_up):
                work.cancel()
