"""What the routes of every protocol share."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fastapi import Request

from conceptx_hub.cancelling import StoppedError
from conceptx_hub.service.batching import Answer, Batcher
from conceptx_hub.service.bodies import read_body
from conceptx_hub.service.keys import Keys, offered_key
from conceptx_hub.service.settings import Settings
from conceptx_hub.toxicity.results import ToxicityResult


@dataclass(frozen=True)
class Context:
    settings: Settings
    keys: Keys
    batcher: Batcher

    async def authorised_body(self, request: Request) -> bytes:
        """Check the key, and only then read the body."""
        self.keys.check(offered_key(request.query_params, request.headers))
        return await read_body(request, self.settings)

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
