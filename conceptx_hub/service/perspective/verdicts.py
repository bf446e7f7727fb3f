"""What a client's suggested scores say about whether a comment is toxic."""

from typing import Any, Literal

from pydantic import Field, ValidationError

from conceptx_hub.data.feedback import Verdict
from conceptx_hub.service.perspective.messages import Message
from conceptx_hub.service.perspective.offer import standing_for
from conceptx_hub.service.refusals import RefusalError

# Each makes a comment toxic, but its absence clears nothing. Swearing and sexual content need not be abuse.
_ABUSE = ("SEVERE_TOXICITY", "INSULT", "THREAT", "IDENTITY_ATTACK")
# A moderator's decision, sent as an attribute with a score of 1, and the label that it stands for.
_DECISIONS = {"APPROVED": 0.0, "DELETED": 1.0}


class _Score(Message):
    value: float = Field(ge=0, le=1)
    type: Literal["PROBABILITY", "SCORE_TYPE_UNSPECIFIED"] = "PROBABILITY"


class _Scores(Message):
    summary_score: _Score | None = None


def _summaries(attribute_scores: dict[str, Any]) -> dict[str, float]:
    """Return the whole comment's score for each attribute that can bear on the verdict."""
    summaries = {}
    for attribute, given in attribute_scores.items():
        if (name := standing_for(attribute)) not in ("TOXICITY", *_ABUSE, *_DECISIONS) or given is None:
            continue
        try:
            summary = _Scores.model_validate(given).summary_score
        except ValidationError:
            message = f"Invalid value at 'attributeScores.{name}': summaryScore.value must be a probability, 0 to 1."
            raise RefusalError(400, message) from None
        if summary:
            summaries[name] = summary.value
    return summaries


def suggested_verdict(text: str, attribute_scores: dict[str, Any]) -> Verdict | None:
    """TOXICITY decides, unless it is an even split; then the highest abuse; then a decision."""
    scores = _summaries(attribute_scores)
    high = sorted((name for name in scores if scores[name] > 0.5), key=scores.__getitem__, reverse=True)
    if scores.get("TOXICITY", 0.5) != 0.5:
        return Verdict(text, scores["TOXICITY"], "suggestscore:TOXICITY")
    if abuse := next((name for name in high if name in _ABUSE), None):
        return Verdict(text, scores[abuse], f"suggestscore:{abuse}")
    if len(high) == 1:
        return Verdict(text, _DECISIONS[high[0]], f"suggestscore:{high[0]}")
    return None
