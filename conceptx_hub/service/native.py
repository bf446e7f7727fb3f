"""Our own protocol: a batch of texts in, and each one's explained verdict or status out; and feedback."""

import json
from contextlib import suppress
from enum import StrEnum
from typing import Annotated, Any, get_args

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import PydanticCustomError, to_json
from pydantic_core.core_schema import ValidatorFunctionWrapHandler

from conceptx_hub.checks import text_problem
from conceptx_hub.data.cells import valid_unicode
from conceptx_hub.data.feedback import MAX_ID_CHARACTERS, Verdict
from conceptx_hub.json_forms import json_type
from conceptx_hub.service.bodies import check_batch, in_thread_if_large, json_response, parse
from conceptx_hub.service.context import Context
from conceptx_hub.service.feedback import NO_ROOM
from conceptx_hub.service.metrics import Decision
from conceptx_hub.service.refusals import RefusalError
from conceptx_hub.service.schema import described
from conceptx_hub.toxicity.results import Action, ToxicityResult
from conceptx_hub.toxicity.rows import ScoredRow

# A text that was not scored has no verdict, and a status that says why.
TextResult: Any = json_type(
    ToxicityResult,
    "TextResult",
    text=str | None,
    toxicity=float | None,
    toxic=bool | None,
    action=StrEnum("Action", get_args(Action)),  # `json_type` would make a plain string of the Literal.
    status=str,
)
_FEEDBACK_OFF = "This service stores nothing. To keep feedback, start it with `conceptx api --feedback FILE`."


class ToxicityRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"texts": ["You idiot.", "Thanks!"]}]})

    texts: list[str | None] = Field(fail_fast=True)


class ToxicityReply(BaseModel):
    results: list[TextResult] = Field(description="The offsets of words count code points.")
    model: str = Field(description="What decided, as NAME@FINGERPRINT.")
    policy: str | None = Field(description="The same for the policy, if there is one.")


class GivenVerdict(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str | None
    toxic: bool = Field(strict=True)
    id: Annotated[str, Field(max_length=MAX_ID_CHARACTERS)] | Annotated[int, Field(strict=True)] | None = Field(
        None, description="Your own id for the comment, stored as given."
    )

    @field_validator("id", mode="wrap")
    @classmethod
    def _one_message_for_both_forms(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        with suppress(ValidationError):
            if len(str(valid := validate(given))) <= MAX_ID_CHARACTERS:
                return valid
        message = "Input should be a string or an integer, of at most {limit} characters"
        raise PydanticCustomError("id", message, {"limit": MAX_ID_CHARACTERS})


class FeedbackRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"verdicts": [{"text": "Kill the process.", "toxic": False}]}]}
    )

    verdicts: list[GivenVerdict] = Field(fail_fast=True)


class FeedbackResult(BaseModel):
    status: str = Field(description='"stored", or "not stored: " and the reason.')


class FeedbackReply(BaseModel):
    results: list[FeedbackResult]


class Problem(BaseModel):
    code: str
    message: str


class ToxicityError(BaseModel):
    error: Problem


def error_body(refusal: RefusalError) -> dict[str, Any]:
    return {"error": {"code": refusal.code, "message": refusal.message}}


def _scored(result: ToxicityResult) -> tuple[bytes, Decision]:
    # Written at once, on the worker's thread: a result takes much less memory as JSON than as objects.
    return to_json(result.to_dict() | {"status": "scored"}), Decision.of(result)


def _not_scored(text: str | None, problem: str) -> tuple[bytes, Decision]:
    row: dict[str, Any] = ScoredRow(text, problem).to_dict() | {"text": text}
    # `json` can write the half of an emoji that may be the problem.
    return json.dumps(row).encode(), Decision(row["action"])


def _checked(given: GivenVerdict) -> tuple[Verdict | None, str]:
    """Return the verdict to store, if any, and its status. Half an emoji does not spoil a moderator's work."""
    text = valid_unicode(given.text or "")
    if problem := text_problem(text):
        return None, f"not stored: the text {problem}"
    return Verdict(text, float(given.toxic), "feedback", given.id), "stored"


def add_routes(app: FastAPI, context: Context) -> None:
    @app.post("/v1/toxicity", **described(ToxicityRequest, ToxicityReply, ToxicityError))
    async def toxicity(request: Request) -> Response:
        """Score texts, and give the concepts, the words and the reason behind each verdict."""
        async with context.body(request) as body:
            texts = (await in_thread_if_large(body, lambda: parse(body, ToxicityRequest))).texts
            check_batch(len(texts), context.settings)
            checked = [(text, text_problem(text or "")) for text in texts]
            model, scorable = context.current_model(), [text for text, problem in checked if text and not problem]
            scored = iter(await context.score(request, model, scorable, _scored))
            answers = [_not_scored(text, problem) if problem else next(scored) for text, problem in checked]
            context.metrics.count(decision for _, decision in answers)
            results, decided_by = b",".join(result for result, _ in answers), json.dumps(model.decided_by).encode()
            return Response(b'{"results":[%b],%b}' % (results, decided_by[1:-1]), media_type="application/json")

    refusals = NO_ROOM | {404: _FEEDBACK_OFF}

    @app.post("/v1/feedback", **described(FeedbackRequest, FeedbackReply, ToxicityError, more=refusals))
    async def feedback(request: Request) -> Response:
        """Keep moderators' verdicts for `conceptx learn`. The model that is running does not change."""
        async with context.body(request) as body:
            if not context.feedback:
                raise RefusalError(404, _FEEDBACK_OFF, "feedback_off")
            given = (await in_thread_if_large(body, lambda: parse(body, FeedbackRequest))).verdicts
            check_batch(len(given), context.settings)
            checked = await in_thread_if_large(body, lambda: [_checked(one) for one in given])
            await context.feedback.add([verdict for verdict, _ in checked])
            return json_response({"results": [{"status": status} for _, status in checked]})
