"""Perspective's routes: analyze, suggestscore, batch and discovery."""

from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response

from conceptx_hub.service.calls import Admitted, Call, json_response
from conceptx_hub.service.feedback import NO_ROOM
from conceptx_hub.service.keys import check_key, offered_key
from conceptx_hub.service.perspective import messages
from conceptx_hub.service.perspective.comments import Analysis, Scored, Suggestion
from conceptx_hub.service.perspective.messages import VERSION, discovery_document
from conceptx_hub.service.perspective.multipart import Part, read_parts, write_parts
from conceptx_hub.service.refusals import GoogleError, RefusalError
from conceptx_hub.service.schema import described

router = APIRouter()

ANALYZE = f"/{VERSION}/comments:analyze"
SUGGEST = f"/{VERSION}/comments:suggestscore"
_SPANS_FOR_EACH_PART = 20  # On average, in the largest batch. A span takes far more room in a reply than in a request.

Asked = Analysis | Suggestion | RefusalError


async def _scores(call: Call, analyses: list[Analysis]) -> dict[str, Scored]:
    texts = [text for analysis in analyses for text in analysis.texts]
    scores = dict(zip(texts, await call.score(texts, partial(Scored.on, call.model.scale)), strict=True))
    call.service.metrics.count(analysis.decision(scores) for analysis in analyses)
    return scores


@router.post(ANALYZE, **described(messages.AnalyzeCommentRequest, messages.AnalyzeCommentResponse, GoogleError))
async def analyze(call: Admitted) -> Response:
    """Score a comment as Perspective did. /health lists the attributes. The request's `context` is ignored."""
    analysis = await call.run(Analysis, call.body, call)
    scores = await _scores(call, [analysis])
    return await call.run(lambda: json_response(analysis.reply(scores)))


@router.post(
    SUGGEST,
    **described(messages.SuggestCommentScoreRequest, messages.SuggestCommentScoreResponse, GoogleError, NO_ROOM),
)
async def suggest_score(call: Admitted) -> Response:
    """Acknowledge a suggested score. Only with `--feedback` is the verdict in it stored."""
    suggestion = await call.run(Suggestion, call.body, call)
    if call.service.feedback:
        await call.service.feedback.add([suggestion.verdict])
    return json_response(suggestion.reply)


def _asked_in(part: Part, batch_key: str | None, call: Call) -> Asked:
    try:
        # A proxy takes its prefix off the batch's own path, but not off those inside.
        if part.method != "POST" or not part.path.endswith((ANALYZE, SUGGEST)):
            raise RefusalError(400, f"Each part of a batch must be a POST to {ANALYZE} or {SUGGEST}.")
        check_key(part.key or batch_key, call.service.keys)
        return Analysis(part.body, call) if part.path.endswith(ANALYZE) else Suggestion(part.body, call)
    except RefusalError as refusal:
        return refusal


def _reply_to(asked: Asked, scores: dict[str, Scored]) -> dict[str, Any]:
    if isinstance(asked, RefusalError):
        return {"error": asked.google_status()}
    return asked.reply(scores) if isinstance(asked, Analysis) else asked.reply


@router.post("/batch", response_class=Response, **described(None, None, GoogleError))
async def batch(request: Request, call: Admitted) -> Response:
    """Answer several requests in Perspective's form, each with its own key and status, in Google's batch format."""
    key = offered_key(request.query_params, request.headers)
    parts = await call.run(read_parts, request.headers.get("content-type", ""), call.body, call.settings.max_batch)
    asked = await call.run(lambda: [_asked_in(part, key, call) for part in parts])
    analyses = [one for one in asked if isinstance(one, Analysis)]
    spans, limit = sum(len(one.sentences) for one in analyses), _SPANS_FOR_EACH_PART * call.settings.max_batch
    if spans > limit:
        raise RefusalError(413, f"The batch asks for {spans:,} sentences, over the limit of {limit:,}.")
    scores = await _scores(call, analyses)
    try:
        if call.service.feedback:  # Last, so that a refused batch stores nothing.
            await call.service.feedback.add([one.verdict for one in asked if isinstance(one, Suggestion)])
    except RefusalError as refusal:  # The other parts are still answered.
        asked = [refusal if isinstance(one, Suggestion) and one.verdict else one for one in asked]
    return await call.run(write_parts, parts, (_reply_to(one, scores) for one in asked))


@router.get("/$discovery/rest", responses={404: {"model": GoogleError, "description": "There is no such version."}})
async def discovery(request: Request, version: str = VERSION) -> dict[str, Any]:
    """Describe the methods that Perspective had to Google's clients. It needs no key, as Node's client sends none."""
    if version != VERSION:
        raise RefusalError(404, f"The only version of this API is {VERSION}.")
    return discovery_document(request.app.state.service.settings.public_url or str(request.base_url))
