"""Perspective's two methods: what each needs scored, and how it answers."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from conceptx_hub.service.bodies import printable_name
from conceptx_hub.service.metrics import UNDETERMINED, Decision
from conceptx_hub.service.perspective.messages import (
    AnalyzeCommentRequest,
    SuggestCommentScoreRequest,
    TextEntry,
    parse_message,
)
from conceptx_hub.service.perspective.offer import Offer, Scored, standing_for, unversioned
from conceptx_hub.service.perspective.verdicts import suggested_verdict
from conceptx_hub.service.refusals import RefusalError
from conceptx_hub.toxicity.text.html import shown_sentences
from conceptx_hub.toxicity.text.language import language_of

MAX_COMMENT_BYTES = 20_480


def _checked_text(comment: TextEntry) -> str:
    if (size := len(comment.text.encode())) > MAX_COMMENT_BYTES:
        message = f"Comment text was too many bytes. Value ({size}) exceeded limit ({MAX_COMMENT_BYTES})."
        raise RefusalError(400, message, "COMMENT_TOO_LONG")
    if not comment.text.strip():
        raise RefusalError(400, "Comment must be non-empty.", "COMMENT_EMPTY")
    return comment.text


def utf16_spans(pieces: list[str]) -> list[tuple[int, int]]:
    """Return where each of a text's pieces begins and ends, in UTF-16 units."""
    return list(pairwise(accumulate((len(piece.encode("utf-16-le")) // 2 for piece in pieces), initial=0)))


def _probability(value: float) -> dict[str, Any]:
    return {"value": value, "type": "PROBABILITY"}


def _without_empty(fields: dict[str, Any]) -> dict[str, Any]:
    """Google's JSON leaves out a field that is empty."""
    return {name: value for name, value in fields.items() if value}


def _dropped_attributes(request: AnalyzeCommentRequest, offer: Offer) -> list[str]:
    """Return the attributes that cannot be scored, if they may be left out."""
    lacking = [name for name in request.requested_attributes if standing_for(name) not in offer.attributes]
    some_are_left = len(lacking) < len(request.requested_attributes)
    if lacking and not (request.drop_unsupported_attributes or (offer.drops_attributes and some_are_left)):
        advice = " With dropUnsupportedAttributes, or `conceptx api --drop-unsupported`, it leaves the others out."
        raise RefusalError(
            400,
            f"Unknown requested attribute: {printable_name(lacking[0])}. "
            f"This service scores {', '.join(offer.attributes)}.{advice * some_are_left}",
        )
    return lacking


class Analysis:
    """A checked `comments:analyze` request. `texts` is the comment, then any of its sentences that need scores."""

    def __init__(self, body: bytes, offer: Offer) -> None:
        self._request = request = parse_message(body, AnalyzeCommentRequest)
        text = _checked_text(request.comment)
        if not request.requested_attributes:
            raise RefusalError(400, "Missing requested_attributes.", "NO_REQUESTED_ATTRIBUTES")
        if len(set(map(unversioned, request.requested_attributes))) < len(request.requested_attributes):
            raise RefusalError(400, "An attribute is requested in several versions, and this service has one.")
        self._dropped = _dropped_attributes(request, offer)
        self._decided_by, self._unread = offer.model.decided_by, not all(map(offer.reads, request.languages))
        self.pieces = shown_sentences(text) if request.span_annotations else [text]
        self.texts = list(dict.fromkeys([text, *map(self._as_scored, self.pieces)]))

    def _as_scored(self, piece: str) -> str:
        return piece if len(self.pieces) == 1 else piece.strip()

    def decision(self, scores: Sequence[Scored]) -> Decision:
        """A declared language that the model does not read counts as a detected one does."""
        return scores[0].decision._replace(action="review") if self._unread else scores[0].decision

    def reply(self, scores: Sequence[Scored]) -> dict[str, Any]:
        request, decision = self._request, self.decision(scores)
        return _without_empty(
            {
                "attributeScores": self._attribute_scores(scores),
                "languages": request.languages or [decision.language],
                "detectedLanguages": [decision.language],
                "action": decision.action,
                **self._decided_by,
                "warnings": list(dict.fromkeys(["language"] * self._unread + scores[0].warnings)),
                "droppedAttributes": self._dropped,
                "clientToken": request.client_token,
            }
        )

    def _attribute_scores(self, scores: Sequence[Scored]) -> dict[str, Any]:
        by_text = {text: one.attributes for text, one in zip(self.texts, scores, strict=True)}
        pieces = [by_text[self._as_scored(piece)] for piece in self.pieces]
        spans, attributes = utf16_spans(self.pieces), {}
        for attribute, parameters in self._request.requested_attributes.items():
            if attribute in self._dropped:
                continue
            name, least = standing_for(attribute), parameters.score_threshold if parameters else 0
            summary = scores[0].attributes[name]
            span_scores = [
                {"begin": begin, "end": end, "score": _probability(piece[name])}
                for (begin, end), piece in zip(spans, pieces, strict=True)
                if piece[name] >= least
            ]
            summary_score = _probability(summary) if summary >= least else None
            attributes[attribute] = _without_empty({"spanScores": span_scores, "summaryScore": summary_score})
        return _without_empty(attributes)


class Suggestion:
    """A checked `comments:suggestscore` request. It is acknowledged even if it has no `verdict` to keep."""

    def __init__(self, body: bytes, offer: Offer) -> None:
        self._request = request = parse_message(body, SuggestCommentScoreRequest)
        text = _checked_text(request.comment)
        self._language = language_of(text).code or UNDETERMINED
        if not request.attribute_scores:
            raise RefusalError(400, "Missing attribute_scores.")
        self.texts: list[str] = []
        may_keep = offer.keeps_feedback and not request.do_not_store
        self.verdict = suggested_verdict(text, request.attribute_scores, request.client_token) if may_keep else None
        self._warnings = ["not_stored"] if offer.keeps_feedback and not self.verdict else []

    def reply(self, scores: Sequence[Scored]) -> dict[str, Any]:
        return _without_empty(
            {
                "detectedLanguages": [self._language],
                "requestedLanguages": self._request.languages,
                "warnings": self._warnings,
                "clientToken": self._request.client_token,
            }
        )
