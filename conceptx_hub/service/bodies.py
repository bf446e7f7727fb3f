"""Read and check a request's JSON, and write a reply's, without holding up other requests."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from fastapi import Request, Response
from pydantic import BaseModel, ValidationError

from conceptx_hub.service.refusals import RefusalError
from conceptx_hub.service.settings import Settings

_BYTES_HANDLED_ON_THE_LOOP = 4096

Model = TypeVar("Model", bound=BaseModel)
Outcome = TypeVar("Outcome")


class BodyReader:
    """Reads bodies, and holds no more bytes at once than so many of the largest."""

    def __init__(self, settings: Settings, bodies: int) -> None:
        self._settings, self._free = settings, bodies * settings.max_body

    def _check_length(self, length: int) -> None:
        if length > (limit := self._settings.max_body):
            raise RefusalError(413, f"The body is over the limit of {limit:,} bytes.", "body_too_large")

    @asynccontextmanager
    async def read(self, request: Request) -> AsyncIterator[bytes]:
        """Yield the body, whose bytes count until the block ends. A limit refuses it as soon as that is known."""
        self._check_length(int(request.headers.get("content-length", 0)))
        pieces, held, seconds = bytearray(), 0, self._settings.body_seconds
        try:
            try:
                async with asyncio.timeout(seconds):
                    async for piece in request.stream():
                        self._check_length(held + len(piece))
                        if len(piece) > self._free:
                            message = "Quota exceeded: too many bodies are in hand. Try again shortly."
                            raise RefusalError(429, message, "rate_limit_exceeded")
                        pieces += piece
                        held, self._free = held + len(piece), self._free - len(piece)
            except TimeoutError:
                raise RefusalError(408, f"The body did not arrive in {seconds:g} seconds.", "timeout") from None
            body = bytes(pieces)
            pieces.clear()
            yield body
        finally:
            self._free += held


async def in_thread_if_large(body: bytes, work: Callable[[], Outcome]) -> Outcome:
    """Do work whose cost grows with the body. For a small one, a thread would cost more than the work."""
    return work() if len(body) <= _BYTES_HANDLED_ON_THE_LOOP else await asyncio.to_thread(work)


def parse(body: bytes, model: type[Model], loads: Callable[[str], Any] = json.loads) -> Model:
    """Return the body as `model`. A refusal says where the fault is, and never quotes the value."""
    try:
        content = loads(body.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise RefusalError(400, "The body is not UTF-8.") from None
    except json.JSONDecodeError as error:
        raise RefusalError(400, f"The body is not valid JSON, at line {error.lineno}, column {error.colno}.") from None
    except (ValueError, RecursionError):
        raise RefusalError(400, "The body is nested too deeply, or holds too long a number.") from None
    if not isinstance(content, dict):
        raise RefusalError(400, "The body must be a JSON object.")
    try:
        return model.model_validate(content)
    except ValidationError as error:
        fault = error.errors(include_url=False, include_context=False, include_input=False)[0]
        field = ".".join(printable_name(str(step)) for step in fault["loc"])
        problem = "Input should be an object" if fault["type"] == "model_type" else fault["msg"]
        raise RefusalError(400, f"Invalid value at '{field}': {problem}.", field=field) from None


def printable_name(name: str) -> str:
    """Return a name that the client chose, unless it could be a comment in the wrong place."""
    bare = name.replace("_", "").replace("-", "").replace("@", "")
    return name if len(name) <= 40 and bare.isascii() and bare.isalnum() else "(not shown)"


def check_batch(count: int, settings: Settings) -> None:
    if count > settings.max_batch:
        message = f"The batch holds {count:,} items, over the limit of {settings.max_batch:,}."
        raise RefusalError(413, message, "batch_too_large")


def whole_characters(text: str) -> str:
    """Replace each half of an emoji that a JavaScript client cut in two. Offsets in UTF-16 do not move."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def json_response(content: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(content), status, headers, "application/json")
