"""The OpenAPI document. Routes read their own bodies, to limit them, so FastAPI has to be told their shapes."""

from typing import Any

from fastapi import FastAPI

from conceptx_hub.service.refusals import GoogleError

_REFUSALS = {
    400: "The request is malformed, or asks for what is not scored.",
    408: "The body did not arrive in time.",
    413: "The body or the batch is over its limit.",
    429: "The queue is full.",
    503: "The service stopped before the request was done.",
}
_KEY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "query": {"type": "apiKey", "in": "query", "name": "key"},
    "header": {"type": "apiKey", "in": "header", "name": "x-goog-api-key"},
}


def described(request: Any, reply: Any, error: Any, more: dict[int, str] | None = None) -> dict[str, Any]:
    """Return the arguments that describe a route to FastAPI. `more` has the refusals that are its own.

    A route with no models of its request and reply takes and gives a multipart batch.
    """
    no_key = {403 if error is GoogleError else 401: "The service has keys, and the request has none of them."}
    refusals = _REFUSALS | no_key | (more or {})
    responses = {status: {"model": error, "description": text} for status, text in sorted(refusals.items())}
    if request:
        schema = request.model_json_schema(ref_template="#/components/schemas/{model}")
        content = {"application/json": {"schema": schema}}
    else:
        content = {"multipart/mixed": {"schema": {"type": "string", "format": "binary"}}}
        responses[200] = {"content": content}
    security: list[Any] = [{}, *({name: []} for name in _KEY_SCHEMES)]
    extra = {"requestBody": {"required": True, "content": content}, "security": security}
    return {"response_model": reply, "responses": responses, "openapi_extra": extra}


def complete_openapi(app: FastAPI) -> None:
    """Move the models within request bodies to where their references point, and add the ways to send a key."""
    document = app.openapi()  # FastAPI keeps this object, and serves it.
    document["components"]["securitySchemes"] = _KEY_SCHEMES
    for path in document["paths"].values():
        for media in path.get("post", {}).get("requestBody", {}).get("content", {}).values():
            document["components"]["schemas"] |= media["schema"].pop("$defs", {})
