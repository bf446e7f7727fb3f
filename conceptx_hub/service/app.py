"""Assemble the service: the three protocols, and the routes for operators."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.exceptions import HTTPException

from conceptx_hub import __version__
from conceptx_hub.service import native, openai
from conceptx_hub.service.context import Context
from conceptx_hub.service.error_replies import error_response
from conceptx_hub.service.hangups import Wakeups
from conceptx_hub.service.keys import Keys
from conceptx_hub.service.metrics import Metrics
from conceptx_hub.service.perspective import routes as perspective
from conceptx_hub.service.recording import Recorder
from conceptx_hub.service.refusals import RefusalError
from conceptx_hub.service.reloading import Load, Reloader
from conceptx_hub.service.schema import complete_openapi
from conceptx_hub.service.settings import Settings


def build_app(load: Load, wakeups: Wakeups, settings: Settings, keys: Keys) -> FastAPI:
    """Load the model now, and again for each "reload" that is put in `wakeups`."""
    metrics = Metrics()
    reloader = Reloader(load, wakeups, settings, metrics)
    context = Context(settings, keys, metrics, lambda: reloader.offer.model)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        reloader.start()
        yield
        await asyncio.to_thread(reloader.close)  # Meanwhile, the requests that were cut off get their replies.
        if context.feedback:
            context.feedback.close()

    app = FastAPI(
        title="ConceptX Hub",
        summary="Toxicity scores with their reasons, also in the protocols of Perspective and OpenAI.",
        version=__version__,
        lifespan=lifespan,
        redirect_slashes=False,
        docs_url=None,  # Both pages run scripts from another host.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # Traces hold URLs, and so keys.
    )
    native.add_routes(app, context)
    perspective.add_routes(app, context, lambda: reloader.offer)
    openai.add_routes(app, context)

    @app.get("/health")
    async def health() -> dict[str, str | list[str] | None]:
        """Name the model and policy, what they score, and the state of feedback and of the last reload."""
        last_reload, offer = reloader.last_outcome, reloader.offer
        manifest = offer.model.manifest
        return {
            "status": "ok",
            "version": __version__,
            **offer.model.decided_by,
            "last_reload": last_reload,
            "languages": manifest.languages,
            "concepts": manifest.concepts,
            "perspective_attributes": offer.attributes,
            "openai_categories": openai.scored_categories(manifest.concepts),
            "feedback": await context.feedback.state() if context.feedback else "off",
        }

    @app.get("/metrics", response_class=PlainTextResponse)
    async def prometheus_metrics() -> Response:
        """Give counts and timings in Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @app.exception_handler(RefusalError)
    async def refuse(request: Request, refusal: RefusalError) -> Response:
        return error_response(request, refusal)

    @app.exception_handler(HTTPException)
    async def refuse_route(request: Request, error: HTTPException) -> Response:
        message = f"{error.detail}. /openapi.json lists the routes and their methods."
        response = error_response(request, RefusalError(error.status_code, message, "unknown_route"))
        response.headers.update(error.headers or {})
        return response

    app.add_middleware(Recorder, metrics=metrics, access_log=settings.access_log)
    complete_openapi(app)
    return app
