"""Why a request gets no scores, and how each protocol words that."""

import json
from typing import Any

from fastapi import Response
from pydantic import BaseModel

_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1", "Connection": "close"},
}
_OPENAI_TYPES = {429: "rate_limit_error", 500: "server_error", 503: "server_error"}
_GOOGLE_STATUSES = {
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    405: "UNIMPLEMENTED",
    408: "DEADLINE_EXCEEDED",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
    507: "RESOURCE_EXHAUSTED",
}
# Google's front end refused these before Perspective saw them, in another form: an HTTP status and a reason.
_FRONT_END = {
    "missing_api_key": (403, "CREDENTIALS_MISSING"),
    "invalid_api_key": (400, "API_KEY_INVALID"),
    "rate_limit_exceeded": (429, "RATE_LIMIT_EXCEEDED"),
}


class Problem(BaseModel):
    code: str
    message: str


class ToxicityError(BaseModel):
    error: Problem


class OpenAIProblem(BaseModel):
    message: str
    type: str
    param: str | None
    code: str


class OpenAIError(BaseModel):
    error: OpenAIProblem


class GoogleStatus(BaseModel):
    code: int
    message: str
    status: str
    details: list[dict[str, Any]]


class GoogleError(BaseModel):
    error: GoogleStatus


class RefusalError(Exception):
    """An HTTP status and a message, which never holds a comment's text or a key."""

    def __init__(self, status: int, message: str, code: str = "invalid_request", field: str | None = None) -> None:
        super().__init__(message)
        self.status, self.message, self.code, self.field = status, message, code, field

    def response(self, path: str) -> Response:
        """Answer in the protocol that the path belongs to."""
        status, error = self.status, dict[str, Any](code=self.code, message=self.message)
        if path.startswith(("/v1alpha1/", "/$discovery/", "/batch")):
            error = self.google_status()
            status = error["code"]
        elif path == "/v1/moderations":
            kind = _OPENAI_TYPES.get(status, "invalid_request_error")
            error = {"message": self.message, "type": kind, "param": self.field, "code": self.code}
        return Response(json.dumps({"error": error}), status, _HEADERS.get(status), "application/json")

    def google_status(self) -> dict[str, Any]:
        """The code of one of Perspective's own refusals, in capitals, is its `errorType`."""
        code, reason = _FRONT_END.get(self.code, (self.status, None))
        if reason:
            detail = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason, "domain": "googleapis.com"}
        else:
            kind = self.code if self.code.isupper() else "INVALID_REQUEST"
            detail = {"@type": "type.googleapis.com/google.commentanalyzer.v1alpha1.Error", "errorType": kind}
        status = _GOOGLE_STATUSES.get(code, "INVALID_ARGUMENT")
        return {"code": code, "message": self.message, "status": status, "details": [detail] if code < 500 else []}
