"""Read a request's body within the limits, and check its JSON."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, GetPydanticSchema, ValidationError
from pydantic_core.core_schema import custom_error_schema

from conceptx_hub.service.refusals import RefusalError

_BODY_SECONDS = 30

Model = TypeVar("Model", bound=BaseModel)


class BodyReader:
    """Reads bodies of up to `limit` bytes, and holds no more bytes at once than so many of those."""

    def __init__(self, limit: int, bodies: int) -> None:
        self._limit, self._free = limit, bodies * limit

    def _check_length(self, length: int) -> None:
        if length > self._limit:
            raise RefusalError(413, f"The body is over the limit of {self._limit:,} bytes.", "body_too_large")

    @asynccontextmanager
    async def read(self, request: Request) -> AsyncIterator[bytearray]:
        """Yield the body, whose bytes count until the block ends. A limit refuses it as soon as that is known."""
        self._check_length(int(request.headers.get("content-length", 0)))
        body = bytearray()
        try:
            try:
                async with asyncio.timeout(_BODY_SECONDS):
                    async for piece in request.stream():
                        self._check_length(len(body) + len(piece))
                        if len(piece) > self._free:
                            message = "Quota exceeded: too many bodies are in hand. Try again shortly."
                            raise RefusalError(429, message, "rate_limit_exceeded")
                        body += piece
                        self._free -= len(piece)
            except TimeoutError:
                raise RefusalError(408, f"The body did not arrive in {_BODY_SECONDS} seconds.", "timeout") from None
            yield body
        finally:
            self._free += len(body)


def parse(body: bytes | bytearray, model: type[Model], loads: Callable[[str], Any] = json.loads) -> Model:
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


def refused_with(message: str) -> GetPydanticSchema:
    """Annotate a field of several forms, for each of which pydantic would have a message of its own."""
    return GetPydanticSchema(
        lambda kind, schema: custom_error_schema(schema(kind), "forms", custom_error_message=message)
    )


def check_batch(count: int, limit: int) -> None:
    if count > limit:
        raise RefusalError(413, f"The batch holds {count:,} items, over the limit of {limit:,}.", "batch_too_large")
