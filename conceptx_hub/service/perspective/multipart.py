"""Google's batch format: whole HTTP requests, and their replies, as the parts of a multipart/mixed body."""

import http.client
import io
import json
import re
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from email.message import Message
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from fastapi import Response

from conceptx_hub.service.bodies import check_batch
from conceptx_hub.service.keys import offered_key
from conceptx_hub.service.refusals import RefusalError


@dataclass(frozen=True)
class Part:
    """One request. A part that holds none has an empty method and path."""

    content_id: str
    method: str = ""
    path: str = ""
    key: str | None = None
    body: bytes = b""


def _read_part(content: bytes) -> Part:
    stream, content_id = io.BytesIO(content), ""
    try:
        folded_id = http.client.parse_headers(stream).get("content-id", "")
        content_id = " ".join(folded_id.split()).removeprefix("<").removesuffix(">")
        method, target, *_ = stream.readline().decode().split()
        headers = {name.lower(): value for name, value in http.client.parse_headers(stream).items()}
        url = urlsplit(target)
    except (ValueError, http.client.HTTPException):
        return Part(content_id)
    key = offered_key(dict(parse_qsl(url.query)), headers)
    return Part(content_id, method, unquote(url.path), key, stream.read())


def read_parts(content_type: str, body: bytearray, limit: int) -> list[Part]:
    header = Message()
    header["content-type"] = content_type
    boundary = header.get_boundary()
    if header.get_content_type() != "multipart/mixed" or not boundary:
        raise RefusalError(400, "A batch's Content-Type must be multipart/mixed, with a boundary.")
    # Split here, so that parts are counted before any is parsed: the email package would parse them all, to any depth.
    delimiter = rb"\r?\n--" + re.escape(boundary.encode(errors="replace"))
    inside, *after = re.split(delimiter + b"--", b"\n" + body, maxsplit=1)
    parts = re.split(delimiter + rb"[ \t]*\r?\n", inside)[1:]
    if not parts or not after:
        raise RefusalError(400, "A batch must have at least one part, and end with its closing boundary.")
    check_batch(len(parts), limit)
    return [_read_part(part) for part in parts]


def write_parts(parts: list[Part], replies: Iterable[dict[str, Any]]) -> Response:
    boundary, lines = f"batch_{uuid.uuid4().hex}", []
    for part, reply in zip(parts, replies, strict=True):
        status, body = HTTPStatus(reply["error"]["code"] if "error" in reply else 200), json.dumps(reply)
        lines += [f"--{boundary}", "Content-Type: application/http"]
        lines += [f"Content-ID: <response-{part.content_id}>"] if part.content_id else []
        lines += ["", f"HTTP/1.1 {status.value} {status.phrase}", "Content-Type: application/json; charset=UTF-8"]
        lines += [f"Content-Length: {len(body)}", "", body]
    lines += [f"--{boundary}--", ""]
    return Response("\r\n".join(lines), media_type=f"multipart/mixed; boundary={boundary}")
