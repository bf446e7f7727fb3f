"""Our own protocol: a batch of texts in, and each one's explained verdict or status out."""

import json
from typing import Any

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

from conceptx_hub.checks import text_problem
from conceptx_hub.json_forms import json_type
from conceptx_hub.service.bodies import check_batch, in_thread_if_large, parse
from conceptx_hub.service.context import Context
from conceptx_hub.service.refusals import RefusalError
from conceptx_hub.service.schema import described
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.rows import ScoredRow

# A text that was not scored has no verdict, and a status that says why.
TextResult: Any = json_type(
    ToxicityResult, "TextResult", text=str | None, toxicity=float | None, toxic=bool | None, status=str
)


class ToxicityRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"texts": ["You idiot.", "Thanks!"]}]})

    texts: list[str | None] = Field(fail_fast=True)


class ToxicityReply(BaseModel):
    results: list[TextResult] = Field(description="The offsets of words count code points.")


class Problem(BaseModel):
    code: str
    message: str


class ToxicityError(BaseModel):
    error: Problem


def error_body(refusal: RefusalError) -> dict[str, Any]:
    return {"error": {"code": refusal.code, "message": refusal.message}}


def _scored(result: ToxicityResult) -> bytes:
    # Written at once, on the worker's thread: a result takes much less memory as JSON than as objects.
    return to_json(result.to_dict() | {"status": "scored"})


def _not_scored(text: str | None, problem: str) -> bytes:
    # `json` can write the half of an emoji that may be the problem.
    return json.dumps(ScoredRow(text, problem).to_dict() | {"text": text}).encode()


def add_routes(app: FastAPI, context: Context) -> None:
    @app.post("/v1/toxicity", **described(ToxicityRequest, ToxicityReply, ToxicityError))
    async def toxicity(request: Request) -> Response:
        """Score texts, and give the concepts, the words and the reason behind each verdict."""
        async with context.body(request) as body:
            texts = (await in_thread_if_large(body, lambda: parse(body, ToxicityRequest))).texts
            check_batch(len(texts), context.settings)
            checked = [(text, text_problem(text or "")) for text in texts]
            scored = iter(
                await context.score(request, [text for text, problem in checked if text and not problem], _scored)
            )
            results = [_not_scored(text, problem) if problem else next(scored) for text, problem in checked]
            return Response(b'{"results":[%b]}' % b",".join(results), media_type="application/json")
