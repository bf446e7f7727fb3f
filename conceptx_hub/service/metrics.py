"""Count and log requests. Nothing here is in a client's words, so it holds no text or key, and has a bound."""

import asyncio
import logging
import time
import traceback
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from conceptx_hub.cancelling import StoppedError
from conceptx_hub.service.refusals import RefusalError
from conceptx_hub.toxicity.results import ToxicityResult

logger = logging.getLogger(__name__)

_CLIENT_GONE = 499  # nginx's code for it. It is counted, and never sent.
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 0.8, 1.5, 3, 10, 30)
_TEXTS = (1, 2, 4, 8, 16, 32, 64, 128, 256)
UNDETERMINED = "und"  # BCP 47's code for a language that is not known.


class Decision(NamedTuple):
    """The labels by which a comment is counted."""

    action: str
    kind: str = "none"  # One of the model's concepts, or of the few names below.
    language: str = UNDETERMINED  # As detected.

    @classmethod
    def of(cls, result: ToxicityResult) -> "Decision":
        if "self_harm" in result.warnings:
            kind = "self_harm"
        elif result.blocked:
            kind = "blocked_term"
        else:
            kind = result.main_concept or ("other" if result.toxic else "none")
        return cls(result.action, kind, result.language or UNDETERMINED)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        ours: dict[str, Any] = {"namespace": "conceptx", "registry": self.registry}
        self.requests = Counter("requests", "Requests that have ended.", ["route", "status"], **ours)
        self.seconds = Histogram("request_seconds", "Time from arrival to reply.", ["route"], buckets=_SECONDS, **ours)
        self.queued = Gauge("queued_requests", "Requests waiting or being scored.", ["size"], **ours)
        self.scored = Counter("texts_scored", "Texts that the model has read.", **ours)
        self.flagged = Counter("texts_flagged", "Scored texts whose verdict was toxic.", **ours)
        self.batch_texts = Histogram("batch_texts", "Texts scored together.", buckets=_TEXTS, **ours)
        self.verdicts = Counter("feedback", "Verdicts that were stored, ignored or refused.", ["outcome"], **ours)
        self._comments = Counter("comments", "Comments that were answered.", Decision._fields, **ours)
        self.reloads = Counter("reloads", "Reloads that were ok, or failed.", ["outcome"], **ours)
        for outcome in ("ok", "failed"):  # An alert on an increase misses a series that begins at 1.
            self.reloads.labels(outcome)

    def count(self, decisions: Iterable[Decision]) -> None:
        for decision in decisions:
            self._comments.labels(*decision).inc()

    def counted(self, batch: list[ToxicityResult]) -> list[ToxicityResult]:
        self.batch_texts.observe(len(batch))
        self.scored.inc(len(batch))
        self.flagged.inc(sum(result.toxic for result in batch))
        return batch


class Recorder:
    """ASGI middleware. No exception gets past it, because uvicorn would log the message, which may quote a text."""

    def __init__(self, app: ASGIApp, metrics: Metrics, access_log: bool) -> None:
        self._app, self._metrics, self._access_log = app, metrics, access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), _CLIENT_GONE

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_noting_status)
        except (StoppedError, ClientDisconnect):
            pass
        except asyncio.CancelledError:  # Only a shutdown cancels a request, once its time is up.
            if status == _CLIENT_GONE:
                stopped = RefusalError(503, "The service stopped before this was done. Send it again.", "shutting_down")
                with suppress(asyncio.CancelledError):  # A client that reads nothing is not waited for.
                    await stopped.response(scope["path"])(scope, receive, send_noting_status)
        except Exception as error:
            frames = "".join(traceback.format_tb(error.__traceback__))
            logger.error("A request failed with %s (its message is withheld):\n%s", type(error).__name__, frames)
            failure = RefusalError(500, "The service failed. Its log says where.", "internal_error")
            await failure.response(scope["path"])(scope, receive, send_noting_status)
        route, seconds = getattr(scope.get("route"), "path", "other"), time.perf_counter() - started
        self._metrics.requests.labels(route, status).inc()
        self._metrics.seconds.labels(route).observe(seconds)
        if self._access_log:
            logger.info("%s %s %d %.0f ms", time.strftime("%Y-%m-%dT%H:%M:%S%z"), route, status, 1000 * seconds)
