"""What a client's suggested scores say about whether a comment is toxic."""

from typing import Any

from pydantic import ValidationError

from conceptx_hub.data.feedback import MAX_ID_CHARACTERS, Verdict
from conceptx_hub.service.perspective.messages import Summary, standing_for
from conceptx_hub.service.refusals import RefusalError
from conceptx_hub.service.scale import SEVERE

# Each makes a comment toxic, but its absence clears nothing. Swearing and sexual content need not be abuse.
_ABUSE = (SEVERE, "INSULT", "THREAT", "IDENTITY_ATTACK")


def _summaries(attribute_scores: dict[str, Any]) -> dict[str, float]:
    """Return the whole comment's score for each attribute that can bear on the verdict."""
    summaries = {}
    for attribute, given in attribute_scores.items():
        if (name := standing_for(attribute)) not in ("TOXICITY", *_ABUSE) or given is None:
            continue
        try:
            summary = Summary.model_validate(given).summary_score
        except ValidationError:
            message = f"Invalid value at 'attributeScores.{name}': summaryScore.value must be a probability, 0 to 1."
            raise RefusalError(400, message) from None
        if summary:
            summaries[name] = summary.value
    return summaries


def suggested_verdict(text: str, attribute_scores: dict[str, Any], client_token: str = "") -> Verdict | None:
    """TOXICITY decides, unless it is an even split; then the highest abuse. The client's token is the verdict's id."""
    scores = _summaries(attribute_scores)
    if scores.get("TOXICITY", 0.5) != 0.5:
        name = "TOXICITY"
    elif scores == {SEVERE: 0}:  # An approval, from a Coral that goes by this attribute.
        name = SEVERE
    elif high := [name for name in scores if scores[name] > 0.5]:
        name = max(high, key=scores.__getitem__)
    else:
        return None
    own_id = client_token if 0 < len(client_token) <= MAX_ID_CHARACTERS else None
    return Verdict(text, scores[name], f"suggestscore:{name}", own_id)
