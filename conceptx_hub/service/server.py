"""Run the service on uvicorn."""

import asyncio
import gc
import signal
import socket
import sys
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.h11_impl import H11Protocol

from conceptx_hub.errors import ConceptXError

# Longer than load balancers keep an idle connection, so that they never reuse one that is closing.
_KEEP_ALIVE_SECONDS = 75
_HEADER_SECONDS = 10  # For a new connection's first headers to arrive.
_GRACE_SECONDS = 20  # For requests to finish at a shutdown. Kubernetes allows 30.
_ACCEPTED_AT_ONCE = 100  # Four such rounds can be open before the limit on connections counts them.
_THREAD_SWITCH_SECONDS = 0.001


def listen(host: str, port: int) -> socket.socket:
    """Take the port now, so that a busy one is reported before the model loads."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ConceptXError(f"Cannot listen on {host}: {error.strerror}. Choose another --port or --host.") from error
    # Connections inherit this. Without it a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _bounded_protocol(max_connections: int) -> type[asyncio.Protocol]:
    """Close connections that send nothing. uvicorn times only the pause after a reply, and its own limit closes none.

    This builds on h11, which bounds the size of headers.
    """
    waiting: dict[Any, asyncio.TimerHandle] = {}  # Those with no request in hand, the longest waiting first.

    class Bounded(H11Protocol):
        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self._wait(_HEADER_SECONDS)
            if len(self.connections) > max_connections:
                next(iter(waiting)).drop()  # This very one, if all the others are busy.

        def handle_events(self) -> None:
            earlier = self.cycle
            super().handle_events()
            if self.cycle is not earlier:
                self._stop_waiting()

        def on_response_complete(self) -> None:
            self._wait(self.timeout_keep_alive + _HEADER_SECONDS)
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


class _Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets or ():
            listener.listen(socket.SOMAXCONN)  # `backlog` also shortens the system's queue, which a burst needs.

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await super().shutdown(sockets)
        if self.force_exit:  # After a second Ctrl+C, uvicorn leaves these to end in a traceback.
            for request in self.server_state.tasks:
                request.cancel()
            await self.lifespan.shutdown()


def build_server(app: FastAPI, max_connections: int) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=_bounded_protocol(max_connections),
        backlog=_ACCEPTED_AT_ONCE,
        ws="none",
        access_log=False,  # It prints URLs, and Perspective's clients put keys in them.
        log_level="error",
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    return _Server(config)


def tune_process(server: uvicorn.Server) -> None:
    """Set what belongs to the whole process, which the service is taken to own."""
    # uvicorn finishes the requests in flight, then raises the signal again; this makes that an ordinary exit.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)
    # A request changes threads a dozen times, and each time may wait this long for one that is busy with a long text.
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    gc.freeze()  # Full collections need not walk the libraries.
