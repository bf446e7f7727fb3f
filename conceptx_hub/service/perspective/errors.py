"""Refusals as Google words them."""

from typing import Any

from pydantic import BaseModel

from conceptx_hub.service.refusals import RefusalError

_STATUS_NAMES = {
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    405: "UNIMPLEMENTED",
    408: "DEADLINE_EXCEEDED",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
    507: "RESOURCE_EXHAUSTED",
}
# Google's front end refuses these before Perspective sees them, in another form: an HTTP status and a reason.
_FRONT_END = {
    "missing_api_key": (403, "CREDENTIALS_MISSING"),
    "invalid_api_key": (400, "API_KEY_INVALID"),
    "rate_limit_exceeded": (429, "RATE_LIMIT_EXCEEDED"),
}


class GoogleStatus(BaseModel):
    code: int
    message: str
    status: str
    details: list[dict[str, Any]]


class GoogleError(BaseModel):
    error: GoogleStatus


def error_body(refusal: RefusalError) -> dict[str, Any]:
    """The code of one of Perspective's own refusals, in capitals, is its `errorType`."""
    if refusal.code in _FRONT_END:
        code, reason = _FRONT_END[refusal.code]
        detail = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason, "domain": "googleapis.com"}
    else:
        code = refusal.status
        detail = {
            "@type": "type.googleapis.com/google.commentanalyzer.v1alpha1.Error",
            "errorType": refusal.code if refusal.code.isupper() else "INVALID_REQUEST",
        }
    status = _STATUS_NAMES.get(code, "INVALID_ARGUMENT")
    details = [detail] if code < 500 else []
    return {"error": {"code": code, "message": refusal.message, "status": status, "details": details}}
