"""Close connections that send nothing. uvicorn times only the pause after a reply, and its own limit closes none."""

import asyncio
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

from conceptx_hub.service.settings import Settings


def bounded_protocol(settings: Settings) -> type[asyncio.Protocol]:
    """Return one server's protocol. It builds on h11, which bounds the size of headers."""
    waiting: dict[Any, asyncio.TimerHandle] = {}  # Those with no request in hand, the longest waiting first.

    class Bounded(H11Protocol):
        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self._wait(settings.header_seconds)
            if len(self.connections) > settings.max_connections:
                next(iter(waiting)).drop()  # This very one, if all the others are busy.

        def handle_events(self) -> None:
            earlier = self.cycle
            super().handle_events()
            if self.cycle is not earlier:
                self._stop_waiting()

        def on_response_complete(self) -> None:
            self._wait(self.timeout_keep_alive + settings.header_seconds)
            super().on_response_complete()

        def connection_lost(self, exc: Exception | None) -> None:
            self._stop_waiting()
            super().connection_lost(exc)

        def drop(self) -> None:
            self._stop_waiting()
            self.connections.discard(self)
            self.transport.abort()  # Closing would wait until the client has read its last reply.

        def _wait(self, seconds: float) -> None:
            self._stop_waiting()
            waiting[self] = self.loop.call_later(seconds, self.drop)

        def _stop_waiting(self) -> None:
            if timer := waiting.pop(self, None):
                timer.cancel()

    return Bounded
