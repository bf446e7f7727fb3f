"""Perspective's two methods: what each needs scored, and how it answers."""

from collections.abc import Mapping
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from conceptx_hub.service.bodies import parse, printable_name
from conceptx_hub.service.calls import Call
from conceptx_hub.service.metrics import UNDETERMINED, Decision
from conceptx_hub.service.perspective.messages import (
    AnalyzeCommentRequest,
    SuggestCommentScoreRequest,
    loads,
    standing_for,
)
from conceptx_hub.service.perspective.verdicts import suggested_verdict
from conceptx_hub.service.refusals import RefusalError
from conceptx_hub.service.scale import Scale, outputs_of
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.text.html import shown_sentences
from conceptx_hub.toxicity.text.language import language_of

MAX_COMMENT_BYTES = 20_480


class Scored(NamedTuple):
    attributes: dict[str, float]
    decision: Decision
    warnings: list[str]

    @classmethod
    def on(cls, scale: Scale, result: ToxicityResult) -> "Scored":
        """Clients see only scores, so a term that the policy blocks has to show as the highest TOXICITY."""
        attributes = scale.scores(outputs_of(result)) | ({"TOXICITY": 1.0} if result.blocked else {})
        return cls(attributes, Decision.of(result), result.warnings)


def _checked_text(text: str) -> str:
    if (size := len(text.encode())) > MAX_COMMENT_BYTES:
        message = f"Comment text was too many bytes. Value ({size}) exceeded limit ({MAX_COMMENT_BYTES})."
        raise RefusalError(400, message, "COMMENT_TOO_LONG")
    if not text.strip():
        raise RefusalError(400, "Comment must be non-empty.", "COMMENT_EMPTY")
    return text


def utf16_spans(pieces: list[str]) -> list[tuple[int, int]]:
    """Return where each of a text's pieces begins and ends, in UTF-16 units."""
    return list(pairwise(accumulate((len(piece.encode("utf-16-le")) // 2 for piece in pieces), initial=0)))


def _without_empty(fields: dict[str, Any]) -> dict[str, Any]:
    """Google's JSON leaves out a field that is empty."""
    return {name: value for name, value in fields.items() if value}


def _dropped_attributes(request: AnalyzeCommentRequest, call: Call) -> list[str]:
    """Return the attributes that cannot be scored, if they may be left out."""
    offered = call.model.scale.attributes
    lacking = [name for name in request.requested_attributes if standing_for(name) not in offered]
    some_are_left = len(lacking) < len(request.requested_attributes)
    if lacking and not (request.drop_unsupported_attributes or (call.settings.drop_unsupported and some_are_left)):
        advice = " With dropUnsupportedAttributes, or `conceptx api --drop-unsupported`, it leaves the others out."
        unknown = f"Unknown requested attribute: {printable_name(lacking[0])}."
        raise RefusalError(400, f"{unknown} This service scores {', '.join(offered)}.{advice * some_are_left}")
    return lacking


class Analysis:
    """A checked `comments:analyze` request. `texts` is the comment, then any of its sentences that need scores."""

    def __init__(self, body: bytes | bytearray, call: Call) -> None:
        self._request = request = parse(body, AnalyzeCommentRequest, loads)
        self._text = text = _checked_text(request.comment.text)
        if not request.requested_attributes:
            raise RefusalError(400, "Missing requested_attributes.", "NO_REQUESTED_ATTRIBUTES")
        if len({name.partition("@")[0] for name in request.requested_attributes}) < len(request.requested_attributes):
            raise RefusalError(400, "An attribute is requested in several versions, and this service has one.")
        self._dropped, self._decided_by = _dropped_attributes(request, call), call.model.decided_by
        declared = {language.lower().replace("_", "-").split("-")[0] for language in request.languages}
        self._unread = not declared <= {*call.model.manifest.languages, UNDETERMINED}
        pieces = shown_sentences(text) if request.span_annotations else [text]
        self.sentences = [piece.strip() for piece in pieces] if len(pieces) > 1 else pieces
        self._spans, self.texts = utf16_spans(pieces), list(dict.fromkeys([text, *self.sentences]))

    def decision(self, scores: Mapping[str, Scored]) -> Decision:
        """A declared language that the model does not read counts as a detected one does."""
        return scores[self._text].decision._replace(action="review") if self._unread else scores[self._text].decision

    def reply(self, scores: Mapping[str, Scored]) -> dict[str, Any]:
        request, decision = self._request, self.decision(scores)
        attributes = {
            name: self._scores_of(name, scores) for name in request.requested_attributes if name not in self._dropped
        }
        return _without_empty(
            {
                "attributeScores": _without_empty(attributes),
                "languages": request.languages or [decision.language],
                "detectedLanguages": [decision.language],
                "action": decision.action,
                **self._decided_by,
                "warnings": list(dict.fromkeys(["language"] * self._unread + scores[self._text].warnings)),
                "droppedAttributes": self._dropped,
                "clientToken": request.client_token,
            }
        )

    def _scores_of(self, attribute: str, scores: Mapping[str, Scored]) -> dict[str, Any]:
        name, parameters = standing_for(attribute), self._request.requested_attributes[attribute]
        least = parameters.score_threshold if parameters else 0
        values = {text: scores[text].attributes[name] for text in self.texts}
        shown = {text: {"value": value, "type": "PROBABILITY"} for text, value in values.items() if value >= least}
        spans = [
            {"begin": begin, "end": end, "score": shown[sentence]}
            for (begin, end), sentence in zip(self._spans, self.sentences, strict=True)
            if sentence in shown
        ]
        return _without_empty({"spanScores": spans, "summaryScore": shown.get(self._text)})


class Suggestion:
    """A checked `comments:suggestscore` request. It is acknowledged even if it has no `verdict` to keep."""

    def __init__(self, body: bytes | bytearray, call: Call) -> None:
        request = parse(body, SuggestCommentScoreRequest, loads)
        text = _checked_text(request.comment.text)
        if not request.attribute_scores:
            raise RefusalError(400, "Missing attribute_scores.")
        may_keep = call.settings.feedback and not request.do_not_store
        self.verdict = suggested_verdict(text, request.attribute_scores, request.client_token) if may_keep else None
        self.reply = _without_empty(
            {
                "detectedLanguages": [language_of(text).code or UNDETERMINED],
                "requestedLanguages": request.languages,
                "warnings": ["not_stored"] if call.settings.feedback and not self.verdict else [],
                "clientToken": request.client_token,
            }
        )
