"""What the routes of every protocol share."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager

from fastapi import Request

from conceptx_hub.cancelling import StoppedError
from conceptx_hub.service.batching import Answer, Batcher
from conceptx_hub.service.bodies import BodyReader
from conceptx_hub.service.keys import Keys, offered_key
from conceptx_hub.service.refusals import RefusalError
from conceptx_hub.service.settings import Settings
from conceptx_hub.toxicity.results import ToxicityResult

# Bodies in hand, as multiples of the largest. Those that show no key yet have their own, so they crowd out no others.
_BODIES = 64
_BODIES_WITHOUT_A_KEY = 16


class Context:
    def __init__(self, settings: Settings, keys: Keys, batcher: Batcher) -> None:
        self.settings, self.keys, self.batcher = settings, keys, batcher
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
        self, request: Request, texts: Sequence[str], convert: Callable[[ToxicityResult], Answer]
    ) -> list[Answer]:
        """Return `convert(result)` for each text, or give the work up when the client hangs up."""
        scoring = asyncio.ensure_future(self.batcher.score(texts, convert))
        hung_up = asyncio.ensure_future(request.receive())  # After the body, no other message can come.
        try:
            await asyncio.wait((scoring, hung_up), return_when=asyncio.FIRST_COMPLETED)
            if not scoring.done():
                raise StoppedError
            return scoring.result()
        finally:
            scoring.cancel()
            hung_up.cancel()
