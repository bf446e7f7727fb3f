"""A request that has been let in, and the one way in which every protocol has its texts scored."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Sequence
from queue import SimpleQueue
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request, Response

from conceptx_hub.cancelling import StoppedError
from conceptx_hub.service.bodies import BodyReader
from conceptx_hub.service.feedback import FeedbackStore
from conceptx_hub.service.keys import check_key, offered_key
from conceptx_hub.service.loading import Load, Reloader
from conceptx_hub.service.metrics import Metrics
from conceptx_hub.service.refusals import RefusalError
from conceptx_hub.service.settings import Settings
from conceptx_hub.toxicity.request_queue import Scoring
from conceptx_hub.toxicity.results import ToxicityResult

# Bodies in hand, as multiples of the largest. Those that show no key yet have their own, so they crowd out no others.
_BODIES = 64
_BODIES_WITHOUT_A_KEY = 16
_QUEUED_BODIES = 8  # Text in large requests, in the same unit. It bounds the memory that their results take.
_BYTES_HANDLED_ON_THE_LOOP = 4096

Answer = TypeVar("Answer")


class Service:
    """What all requests share."""

    def __init__(self, load: Load, wakeups: SimpleQueue[str], settings: Settings, keys: Sequence[str]) -> None:
        metrics = Metrics()
        self.settings, self.keys, self.metrics = settings, keys, metrics
        self.reloader = Reloader(load, wakeups, settings.workers, metrics)
        self.feedback = FeedbackStore(settings.feedback, settings.max_feedback, metrics) if settings.feedback else None
        self.in_hand: dict[str, set[Scoring]] = {"small": set(), "large": set()}  # Touched only on the event loop.
        self.bodies = BodyReader(settings.max_body, _BODIES)
        self.keyless_bodies = BodyReader(settings.max_body, _BODIES_WITHOUT_A_KEY)


class Call:
    """A request with its whole body, and the model that scores all of it."""

    def __init__(self, service: Service, request: Request, body: bytearray) -> None:
        self.service, self.request, self.body = service, request, body
        self.settings, self.model = service.settings, service.reloader.model

    async def run(self, work: Callable[..., Answer], *given: Any) -> Answer:
        """Do work whose cost grows with the body, in a thread unless that would cost more than the work."""
        return work(*given) if len(self.body) <= _BYTES_HANDLED_ON_THE_LOOP else await asyncio.to_thread(work, *given)

    async def score(self, texts: Sequence[str], convert: Callable[[ToxicityResult], Answer]) -> list[Answer]:
        """Return `convert(result)` for each text, or give the work up when the client hangs up.

        `convert` outlives the request until garbage is collected, so it should not hold the model.
        """
        if not texts:
            return []
        scoring = Scoring(texts, convert)
        queue = self.service.in_hand[kind := "small" if scoring.small else "large"]
        too_much = not scoring.small and sum(one.size for one in queue) >= _QUEUED_BODIES * self.settings.max_body
        if too_much or len(queue) >= self.settings.max_queue:
            raise RefusalError(429, "Quota exceeded: the queue is full. Try again shortly.", "rate_limit_exceeded")
        queue.add(scoring)
        answers = asyncio.wrap_future(self.model.batcher.submit(scoring))
        hung_up = asyncio.ensure_future(self.request.receive())  # After the body, no other message can come.
        try:
            with self.service.metrics.queued.labels(kind).track_inprogress():
                await asyncio.wait((answers, hung_up), return_when=asyncio.FIRST_COMPLETED)
            if not answers.done():
                raise StoppedError
            return answers.result()
        finally:
            queue.remove(scoring)
            for work in (scoring, answers, hung_up):
                work.cancel()


async def _let_in(request: Request) -> AsyncIterator[Call]:
    """Check the key, and only then read the body. The keys of a `/batch` may be inside, where its route checks them."""
    service: Service = request.app.state.service
    bodies = service.bodies
    try:
        check_key(offered_key(request.query_params, request.headers), service.keys)
    except RefusalError:
        if request.scope["route"].path != "/batch":
            raise
        bodies = service.keyless_bodies
    async with bodies.read(request) as body:
        yield Call(service, request, body)


Admitted = Annotated[Call, Depends(_let_in, scope="function")]


def json_response(content: Any) -> Response:
    return Response(json.dumps(content), media_type="application/json")
