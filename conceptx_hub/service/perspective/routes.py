"""Perspective's routes: analyze, suggestscore, batch and discovery."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

from fastapi import FastAPI, Request, Response

from conceptx_hub.service.bodies import in_thread_if_large, json_response
from conceptx_hub.service.context import Context
from conceptx_hub.service.feedback import NO_ROOM, FeedbackStore
from conceptx_hub.service.keys import offered_key
from conceptx_hub.service.metrics import Metrics
from conceptx_hub.service.perspective import messages
from conceptx_hub.service.perspective.comments import Analysis, Suggestion
from conceptx_hub.service.perspective.errors import GoogleError, error_body
from conceptx_hub.service.perspective.messages import VERSION, discovery_document
from conceptx_hub.service.perspective.multipart import Part, read_parts, write_parts
from conceptx_hub.service.perspective.offer import Offer, Scored
from conceptx_hub.service.refusals import RefusalError
from conceptx_hub.service.schema import described
from conceptx_hub.service.settings import Settings

ANALYZE = f"/{VERSION}/comments:analyze"
SUGGEST = f"/{VERSION}/comments:suggestscore"
_METHODS: dict[str, type[Analysis | Suggestion]] = {ANALYZE: Analysis, SUGGEST: Suggestion}
_SPANS_FOR_EACH_PART = 20  # On average, in the largest batch. A span takes far more room in a reply than in a request.
_MULTIPART = {"content": {"multipart/mixed": {"schema": {"type": "string", "format": "binary"}}}}

Call = Analysis | Suggestion | RefusalError


def _texts_of(calls: list[Call], settings: Settings) -> list[str]:
    analyses = [call for call in calls if isinstance(call, Analysis)]
    spans, limit = sum(len(call.pieces) for call in analyses), _SPANS_FOR_EACH_PART * settings.max_batch
    if spans > limit:
        raise RefusalError(413, f"The batch asks for {spans:,} sentences, over the limit of {limit:,}.")
    return [text for call in analyses for text in call.texts]


async def _after_storing(calls: list[Call], store: FeedbackStore | None) -> list[Call]:
    """Store a batch's verdicts. If they are refused, its other calls are still answered."""
    try:
        if store:
            await store.add([call.verdict for call in calls if isinstance(call, Suggestion)])
    except RefusalError as refusal:
        return [refusal if isinstance(call, Suggestion) and call.verdict else call for call in calls]
    return calls


def _replies(calls: list[Call], scores: list[Scored], metrics: Metrics) -> list[dict[str, Any]]:
    replies, in_order = [], iter(scores)
    for call in calls:
        if isinstance(call, RefusalError):
            replies.append(error_body(call))
            continue
        own = list(islice(in_order, len(call.texts)))
        replies.append(call.reply(own))
        if isinstance(call, Analysis):
            metrics.count([call.decision(own)])
    return replies


def add_routes(app: FastAPI, context: Context, current_offer: Callable[[], Offer]) -> None:
    documented = partial(described, error=GoogleError, no_key=403)

    async def score(request: Request, offer: Offer, texts: list[str]) -> list[Scored]:
        return await context.score(request, offer.model, texts, partial(Scored.on, offer.scale))

    async def answer(request: Request, path: str) -> Response:
        async with context.body(request) as body:
            offer = current_offer()
            call = await in_thread_if_large(body, lambda: _METHODS[path](body, offer))
            scores = await score(request, offer, call.texts)
            if context.feedback and isinstance(call, Suggestion):
                await context.feedback.add([call.verdict])
            return await in_thread_if_large(body, lambda: json_response(_replies([call], scores, context.metrics)[0]))

    @app.post(ANALYZE, **documented(messages.AnalyzeCommentRequest, messages.AnalyzeCommentResponse))
    async def analyze(request: Request) -> Response:
        """Score a comment as Perspective's clients expect. /health lists the attributes."""
        return await answer(request, ANALYZE)

    @app.post(
        SUGGEST, **documented(messages.SuggestCommentScoreRequest, messages.SuggestCommentScoreResponse, more=NO_ROOM)
    )
    async def suggest_score(request: Request) -> Response:
        """Acknowledge a suggested score. Only with `--feedback` is the verdict in it stored."""
        return await answer(request, SUGGEST)

    def call_in(part: Part, batch_key: str | None, offer: Offer) -> Call:
        try:
            # A proxy takes its prefix off the batch's own path, but not off those inside.
            method = next((method for path, method in _METHODS.items() if part.path.endswith(path)), None)
            if part.method != "POST" or not method:
                raise RefusalError(400, f"Each part of a batch must be a POST to {' or '.join(_METHODS)}.")
            context.keys.check(part.key or batch_key)
            return method(part.body, offer)
        except RefusalError as refusal:
            return refusal

    batch_description = documented(None, None)
    batch_description["responses"][200] = _MULTIPART
    batch_description["openapi_extra"]["requestBody"] = _MULTIPART | {"required": True}

    @app.post("/batch", response_class=Response, **batch_description)
    async def batch(request: Request) -> Response:
        """Answer several of Perspective's requests, each with its own key and status, in Google's batch format."""
        key = offered_key(request.query_params, request.headers)
        async with context.body(request, keys_inside=True) as body:
            offer, content_type = current_offer(), request.headers.get("content-type", "")
            parts = await in_thread_if_large(body, lambda: read_parts(content_type, body, context.settings))
            calls = await in_thread_if_large(body, lambda: [call_in(part, key, offer) for part in parts])
            scores = await score(request, offer, _texts_of(calls, context.settings))
            calls = await _after_storing(calls, context.feedback)  # Last, so that a refused batch stores nothing.
            reply_type, reply = await in_thread_if_large(
                body, lambda: write_parts(parts, _replies(calls, scores, context.metrics))
            )
            return Response(reply, media_type=reply_type)

    @app.get("/$discovery/rest", responses={404: {"model": GoogleError, "description": "There is no such version."}})
    async def discovery(request: Request, version: str = VERSION) -> dict[str, Any]:
        """Describe Perspective's methods to Google's clients. It needs no key, as Node's client sends none."""
        if version != VERSION:
            raise RefusalError(404, f"The only version of this API is {VERSION}.")
        return discovery_document(context.settings.public_url or str(request.base_url))
