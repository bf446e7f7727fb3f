"""Our own protocol: a batch of texts in, and each one's explained verdict or status out; and feedback."""

import json
from enum import StrEnum
from typing import Annotated, Any, get_args

from fastapi import APIRouter, Response
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictInt
from pydantic_core import to_json

from conceptx_hub.checks import text_problem
from conceptx_hub.data.cells import valid_unicode
from conceptx_hub.data.feedback import MAX_ID_CHARACTERS, Verdict
from conceptx_hub.json_forms import json_type
from conceptx_hub.service.bodies import check_batch, parse, refused_with
from conceptx_hub.service.calls import Admitted, json_response
from conceptx_hub.service.feedback import NO_ROOM
from conceptx_hub.service.metrics import Decision
from conceptx_hub.service.refusals import RefusalError, ToxicityError
from conceptx_hub.service.schema import described
from conceptx_hub.toxicity.results import Action, ToxicityResult
from conceptx_hub.toxicity.table_rows import ScoredRow

router = APIRouter()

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


def _short(given: str | int | None) -> str | int | None:
    if len(str(given)) > MAX_ID_CHARACTERS:
        raise ValueError
    return given


class GivenVerdict(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str | None
    toxic: bool = Field(strict=True)
    id: Annotated[
        Annotated[str, Field(max_length=MAX_ID_CHARACTERS)] | StrictInt | None,
        AfterValidator(_short),
        refused_with(f"Input should be a string or an integer, of at most {MAX_ID_CHARACTERS} characters"),
    ] = Field(None, description="Your own id for the comment, stored as given.")


class FeedbackRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"verdicts": [{"text": "Kill the process.", "toxic": False}]}]}
    )

    verdicts: list[GivenVerdict] = Field(fail_fast=True)


class FeedbackResult(BaseModel):
    status: str = Field(description='"stored", or "not stored: " and the reason.')


class FeedbackReply(BaseModel):
    results: list[FeedbackResult]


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


@router.post("/v1/toxicity", **described(ToxicityRequest, ToxicityReply, ToxicityError))
async def toxicity(call: Admitted) -> Response:
    """Score texts, and give the concepts (kinds of abuse), the words and the reason behind each verdict."""
    texts = (await call.run(parse, call.body, ToxicityRequest)).texts
    check_batch(len(texts), call.settings.max_batch)
    checked = [(text, text_problem(text or "")) for text in texts]
    scored = iter(await call.score([text for text, problem in checked if text and not problem], _scored))
    answers = [_not_scored(text, problem) if problem else next(scored) for text, problem in checked]
    call.service.metrics.count(decision for _, decision in answers)
    results, decided_by = b",".join(result for result, _ in answers), json.dumps(call.model.decided_by).encode()
    return Response(b'{"results":[%b],%b}' % (results, decided_by[1:-1]), media_type="application/json")


@router.post("/v1/feedback", **described(FeedbackRequest, FeedbackReply, ToxicityError, NO_ROOM | {404: _FEEDBACK_OFF}))
async def feedback(call: Admitted) -> Response:
    """Keep moderators' verdicts for `conceptx learn`. The model that is running does not change."""
    if not call.service.feedback:
        raise RefusalError(404, _FEEDBACK_OFF, "feedback_off")
    given = (await call.run(parse, call.body, FeedbackRequest)).verdicts
    check_batch(len(given), call.settings.max_batch)
    checked = await call.run(lambda: [_checked(one) for one in given])
    await call.service.feedback.add([verdict for verdict, _ in checked])
    return json_response({"results": [{"status": status} for _, status in checked]})
