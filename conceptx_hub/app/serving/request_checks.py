"""Checks on a raw request, for the cases that Gradio would act on before any of our code could refuse.

Gradio reads a body of any size, downloads any address that comes dressed as a file, and answers a missing argument
by logging all the others.
"""

import inspect
import json
import re
from typing import Any

import gradio as gr
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from conceptx_hub.app.serving import limits
from conceptx_hub.errors import ConceptXError

_CALL = re.compile(r"/gradio_api/(?:queue/join|(?P<style>call/v2|call|run|api)/(?P<name>[^/]+))/*$")
_UPLOAD = re.compile(r"/gradio_api/upload/*$")
_FORM_BYTES = 2**16
# A list this long would keep Gradio busy for seconds before the route could count it.
_LONGEST_LIST = 100 * limits.MAX_TEXTS
_ROUTES = "The API has /toxicity, /explain, /steer and /trace."


class Gate:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, page: gr.Blocks) -> None:
        self.app, self.page = app, page

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self.app(scope, receive, send)
        is_upload = bool(_UPLOAD.search(scope["path"]))
        limit = limits.MAX_FILE_BYTES + _FORM_BYTES if is_upload else limits.MAX_REQUEST_MB * 2**20
        declared = int(Headers(scope=scope).get("content-length", 0))
        if is_upload and 0 < declared <= limit:
            return await self.app(scope, receive, send)
        body = await _read(receive, limit) if declared <= limit else None
        if body is None and is_upload:
            refusal = PlainTextResponse(f"The file is over the limit of {limits.MAX_FILE_MB} MB.", 413)
            return await refusal(scope, receive, send)
        try:
            if body is None:
                raise ConceptXError(f"The request is over the limit of {limits.MAX_REQUEST_MB} MB.")
            if call := _CALL.search(scope["path"]):
                body = json.dumps(self._checked(_parse(body), call["style"], call["name"])).encode()
        except RecursionError:
            return await _refusal("The body must be a JSON object that is less deeply nested.")(scope, receive, send)
        except ConceptXError as error:
            return await _refusal(str(error))(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        headers = [(name, value) for name, value in scope["headers"] if name != b"content-length"]
        return await self.app({**scope, "headers": [*headers, (b"content-length", b"%d" % len(body))]}, replay, send)

    def _checked(self, body: dict[str, Any], style: str | None, name: str | None) -> dict[str, Any]:
        route = self._route(None if style in ("call", "call/v2") else body.get("fn_index"), name)
        if style == "call/v2":
            body.pop("oauth_token", None)
            return _arguments(route, [], body)
        data = body.get("data")
        if not isinstance(data, list):
            raise ConceptXError('The body must hold the arguments as a list: {"data": [...]}.')
        if route.api_visibility == "public":
            return body | {"data": list(_arguments(route, data, {}).values())}
        # The page's own events have no arguments. Their fields pass Gradio as JSON text, as a chat does.
        return body | {"data": [], "event_data": {"request": json.dumps(body.get("event_data"))}}

    def _route(self, index: Any, name: str | None) -> Any:
        for number, route in self.page.fns.items():
            if route.fn and (route.api_name == name if index is None else number == index):
                return route
        raise ConceptXError(f"There is no such route. {_ROUTES}")


async def _read(receive: Receive, limit: int) -> bytes | None:
    body, more = bytearray(), True
    while more:
        message = await receive()
        body += message.get("body", b"")
        if len(body) > limit:
            return None
        more = message.get("more_body", False)
    return bytes(body)


def _parse(body: bytes) -> dict[str, Any]:
    try:
        content = json.loads(body)
    except ValueError:
        content = None
    if not isinstance(content, dict):
        raise ConceptXError("The body must be a JSON object.")
    return content


def _arguments(route: Any, positional: list[Any], named: dict[str, Any]) -> dict[str, Any]:
    """Return a public route's arguments with the defaults filled in, which Gradio leaves to its clients."""
    if route.api_visibility != "public":
        raise ConceptXError(f"This route belongs to the page. {_ROUTES}")
    signature = inspect.signature(route.fn)
    try:
        bound = signature.bind(*positional, **named)
    except TypeError as error:
        takes = ", ".join(signature.parameters)
        raise ConceptXError(f"/{route.api_name} takes {takes}: {ascii(str(error))[1:-1][:100]}.") from None
    bound.apply_defaults()
    # A chat is made of objects, so it passes Gradio as JSON text, in which nothing can be taken for a file.
    return {name: json.dumps(value) if name == "messages" else _plain(value) for name, value in bound.arguments.items()}


def _plain(value: Any, *, nested: bool = False) -> Any:
    """Empty any object or inner list. The route can still name the type that it refuses."""
    if isinstance(value, list) and not nested:
        if len(value) > _LONGEST_LIST:
            raise ConceptXError(f"The call has {len(value):,} texts, over the limit of {limits.MAX_TEXTS}.")
        return [_plain(item, nested=True) for item in value]
    return type(value)() if isinstance(value, dict | list) else value


def _refusal(message: str) -> Response:
    # The one form of HTTP error whose words Gradio's clients pass on.
    detail = {"__type__": "validate", "is_valid": False, "parameter_name": "request", "message": message}
    return JSONResponse({"detail": [detail]}, 422)
