"""Run the service on uvicorn."""

import gc
import signal
import socket
import sys

import uvicorn
from fastapi import FastAPI

from conceptx_hub.errors import ConceptXError
from conceptx_hub.service.connections import bounded_protocol
from conceptx_hub.service.settings import Settings

# Longer than load balancers keep an idle connection, so that they never reuse one that is closing.
_KEEP_ALIVE_SECONDS = 75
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


def build_server(app: FastAPI, settings: Settings) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=bounded_protocol(settings),
        backlog=_ACCEPTED_AT_ONCE,
        ws="none",
        access_log=False,  # It prints URLs, and Perspective's hold keys.
        log_level="error",
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=settings.grace_seconds,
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
