"""Word a refusal in the protocol that the path belongs to."""

from fastapi import Request, Response

from conceptx_hub.service import native, openai
from conceptx_hub.service.bodies import json_response
from conceptx_hub.service.perspective import errors as perspective_errors
from conceptx_hub.service.refusals import RefusalError

_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1", "Connection": "close"},
}


def error_response(request: Request, refusal: RefusalError) -> Response:
    path = request.scope["path"]
    if path.startswith(("/v1alpha1/", "/$discovery/", "/batch")):
        body = perspective_errors.error_body(refusal)
        status = body["error"]["code"]
    else:
        body, status = (openai if path == openai.PATH else native).error_body(refusal), refusal.status
    return json_response(body, status, _HEADERS.get(status))
