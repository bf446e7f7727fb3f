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
from conceptx_hub.service.calls import Service
from conceptx_hub.service.metrics import Recorder
from conceptx_hub.service.perspective import routes as perspective
from conceptx_hub.service.refusals import RefusalError
from conceptx_hub.service.schema import complete_openapi


def build_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        service.reloader.start()
        yield
        await asyncio.to_thread(service.reloader.close)  # Meanwhile, the requests that were cut off get their replies.

    app = FastAPI(
        title="ConceptX Hub",
        summary="Toxicity scores with their reasons, also in OpenAI's protocol and in the one that Perspective had.",
        version=__version__,
        lifespan=lifespan,
        redirect_slashes=False,
        docs_url=None,  # Both pages run scripts from another host.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # Traces hold URLs, and so keys.
    )
    app.state.service = service
    for protocol in (native, perspective, openai):
        app.include_router(protocol.router)

    @app.get("/health")
    async def health() -> dict[str, str | list[str] | None]:
        """Name the model and policy, what they score, and the state of feedback and of the last reload."""
        last_reload, model = service.reloader.last_outcome, service.reloader.model
        return {
            "status": "ok",
            "version": __version__,
            **model.decided_by,
            "last_reload": last_reload,
            "languages": model.manifest.languages,
            "concepts": model.manifest.concepts,
            "perspective_attributes": model.scale.attributes,
            "openai_categories": openai.scored_categories(model.manifest.concepts),
            "feedback": await service.feedback.state() if service.feedback else "off",
        }

    @app.get("/metrics", response_class=PlainTextResponse)
    async def prometheus_metrics() -> Response:
        """Give counts and timings in Prometheus's text format."""
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @app.exception_handler(RefusalError)
    async def refuse(request: Request, refusal: RefusalError) -> Response:
        return refusal.response(request.scope["path"])

    @app.exception_handler(HTTPException)
    async def refuse_route(request: Request, error: HTTPException) -> Response:
        message = f"{error.detail}. /openapi.json lists the routes and their methods."
        response = RefusalError(error.status_code, message, "unknown_route").response(request.scope["path"])
        response.headers.update(error.headers or {})
        return response

    app.add_middleware(Recorder, metrics=service.metrics, access_log=service.settings.access_log)
    complete_openapi(app)
    return app
