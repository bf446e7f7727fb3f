"""Count and log requests, and failures, without the URL, which may hold a key, or the body."""

import asyncio
import logging
import time
import traceback
from contextlib import suppress

from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from conceptx_hub.cancelling import StoppedError
from conceptx_hub.service.error_replies import error_response
from conceptx_hub.service.metrics import Metrics
from conceptx_hub.service.refusals import RefusalError

logger = logging.getLogger(__name__)

CLIENT_GONE = 499  # nginx's code for it. It is counted, and never sent.


class Recorder:
    """ASGI middleware. No exception gets past it, because uvicorn would log the message, which may quote a text."""

    def __init__(self, app: ASGIApp, metrics: Metrics, access_log: bool) -> None:
        self._app, self._metrics, self._access_log = app, metrics, access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), CLIENT_GONE

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_noting_status)
        except (StoppedError, ClientDisconnect):
            pass
        except asyncio.CancelledError:  # Only a shutdown cancels a request, once its time is up.
            if status == CLIENT_GONE:
                stopped = RefusalError(503, "The service stopped before this was done. Send it again.", "shutting_down")
                with suppress(asyncio.CancelledError):  # A client that reads nothing is not waited for.
                    await error_response(Request(scope), stopped)(scope, receive, send_noting_status)
        except Exception as error:
            frames = "".join(traceback.format_tb(error.__traceback__))
            logger.error("A request failed with %s (its message is withheld):\n%s", type(error).__name__, frames)
            failure = RefusalError(500, "The service failed. Its log says where.", "internal_error")
            await error_response(Request(scope), failure)(scope, receive, send_noting_status)
        route, seconds = getattr(scope.get("route"), "path", "other"), time.perf_counter() - started
        self._metrics.requests.labels(route, status).inc()
        self._metrics.seconds.labels(route).observe(seconds)
        if self._access_log:
            logger.info("%s %s %d %.0f ms", time.strftime("%Y-%m-%dT%H:%M:%S%z"), route, status, 1000 * seconds)
