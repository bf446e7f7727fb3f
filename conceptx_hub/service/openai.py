"""OpenAI's moderation protocol."""

import uuid
from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field

from conceptx_hub.checks import text_problem
from conceptx_hub.data.cells import valid_unicode
from conceptx_hub.service.bodies import check_batch, parse, refused_with
from conceptx_hub.service.calls import Admitted, json_response
from conceptx_hub.service.metrics import Decision
from conceptx_hub.service.refusals import OpenAIError, RefusalError
from conceptx_hub.service.schema import described
from conceptx_hub.toxicity.manifest import SWEARING
from conceptx_hub.toxicity.results import ToxicityResult

router = APIRouter()

CATEGORIES = (
    *("harassment", "harassment/threatening", "hate", "hate/threatening", "illicit", "illicit/violent"),
    *("self-harm", "self-harm/instructions", "self-harm/intent", "sexual", "sexual/minors"),
    *("violence", "violence/graphic"),
)
# Besides these, "harassment" carries the verdict. The other categories are not scored.
_CONCEPTS = {
    "harassment/threatening": {"threat"},
    "hate": {"identity_attack"},
    "hate/threatening": {"identity_attack", "threat"},
    "sexual": {"sexual_explicit"},
    "violence": {"threat"},
}
_SELF_HARM = ("self-harm", "self-harm/intent")  # Only where our narrow check finds a message; it is no screen.


class InputPart(BaseModel):
    type: Literal["text", "image_url"]
    text: str | None = None


class ModerationRequest(BaseModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"input": "You idiot."}]})

    input: Annotated[
        str | list[str] | list[InputPart], refused_with("Input should be a string, strings, or parts of type text")
    ]
    model: str | None = Field(None, description="Ignored: the service chooses the model.")


class Moderation(BaseModel):
    flagged: bool
    categories: dict[str, bool]
    category_scores: dict[str, float]
    category_applied_input_types: dict[str, list[Literal["text"]]] = Field(description="Empty where not scored.")
    warnings: list[str] = Field([], description="Our addition, present only when there are some.")


class ModerationReply(BaseModel):
    id: str
    model: str = Field(description="What scored, as NAME@FINGERPRINT.")
    results: list[Moderation]


class _Judgement(NamedTuple):
    scores: dict[str, float]  # Of the categories that are scored.
    flagged: set[str]
    warnings: list[str]


def scored_categories(concepts: Sequence[str]) -> list[str]:
    return ["harassment", *(category for category, names in _CONCEPTS.items() if names <= set(concepts))]


def _judge(result: ToxicityResult) -> _Judgement:
    """Clients take any true category as a flag, so one is true exactly when our verdict is toxic."""
    found = result.concepts
    needs = {category: [found[name] for name in names] for category, names in _CONCEPTS.items() if names <= set(found)}
    scores = {category: min(one.probability for one in concepts) for category, concepts in needs.items()}
    flagged = {category for category in needs if result.toxic and all(one.present for one in needs[category])}
    insult = result.concepts.get("insult")
    at_risk = "self_harm" in result.warnings
    if at_risk:
        scores |= dict.fromkeys(_SELF_HARM, 1.0)
        flagged = {*_SELF_HARM, *(flagged if result.main_concept else ())} if result.toxic else set()
    if result.blocked:
        return _Judgement(scores | {"harassment": 1.0}, flagged | {"harassment"}, result.warnings)
    if at_risk and not result.main_concept:
        return _Judgement(scores | {"harassment": insult.probability if insult else 0.0}, flagged, result.warnings)
    swears = SWEARING in result.concepts and result.concepts[SWEARING].present
    # Sexual text that attacks nobody is no harassment, and nor is swearing that is allowed.
    if (flagged == {"sexual"} or (swears and not result.toxic)) and insult and not insult.present:
        return _Judgement(scores | {"harassment": insult.probability}, flagged, result.warnings)
    verdict = {"harassment"} if result.toxic else set()
    return _Judgement(scores | {"harassment": result.toxicity}, flagged | verdict, result.warnings)


def _on_their_scale(probability: float) -> float:
    """Double the log-odds. OpenAI's scores crowd toward 0 and 1, and its clients cut at 0.8 or 0.9."""
    return probability**2 / (probability**2 + (1 - probability) ** 2)


def _moderation(judgements: Sequence[_Judgement]) -> dict[str, Any]:
    """Return one result for all the texts of an input. A blank input has none, and nothing applies to it."""
    flagged = {category for one in judgements for category in one.flagged}
    scores = {name: [one.scores[name] for one in judgements if name in one.scores] for name in CATEGORIES}
    warnings = sorted({warning for one in judgements for warning in one.warnings})
    return {
        "flagged": bool(flagged),
        "categories": {name: name in flagged for name in CATEGORIES},
        "category_scores": {name: _on_their_scale(max(scores[name], default=0.0)) for name in CATEGORIES},
        "category_applied_input_types": {name: ["text"] if scores[name] else [] for name in CATEGORIES},
    } | ({"warnings": warnings} if warnings else {})


def _text_of(item: str | InputPart, number: int) -> str:
    if isinstance(item, InputPart) and item.type != "text":
        raise RefusalError(400, f"Input {number} is an image, and this service screens only text.", field="input")
    if (text := item if isinstance(item, str) else item.text) is None:
        raise RefusalError(400, f"Input {number} has no 'text'.", field="input")
    if (text := valid_unicode(text)).strip() and (problem := text_problem(text)):
        raise RefusalError(400, f"Input {number} {problem}.", field="input")
    return text


@router.post("/v1/moderations", **described(ModerationRequest, ModerationReply, OpenAIError))
async def moderations(call: Admitted) -> Response:
    """Moderate text as OpenAI's clients expect. /health lists the categories that are scored; self-harm is not."""
    given = (await call.run(parse, call.body, ModerationRequest)).input
    items: Sequence[str | InputPart] = [given] if isinstance(given, str) else given
    if not items:
        raise RefusalError(400, "The input is an empty list.", field="input")
    check_batch(len(items), call.settings.max_batch)
    texts = [_text_of(item, number) for number, item in enumerate(items, 1)]
    answers = await call.score([text for text in texts if text.strip()], lambda one: (_judge(one), Decision.of(one)))
    call.service.metrics.count(decision for _, decision in answers)
    judgements = (judgement for judgement, _ in answers)
    if isinstance(items[0], InputPart):
        results = [_moderation(list(judgements))]
    else:
        results = [_moderation([next(judgements)] if text.strip() else []) for text in texts]
    return json_response(
        {"id": f"modr-{uuid.uuid4().hex}", "model": call.model.decided_by["model"], "results": results}
    )
