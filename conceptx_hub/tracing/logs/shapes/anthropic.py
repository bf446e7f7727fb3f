"""The content blocks of Anthropic's Messages API."""

from conceptx_hub.tracing.logs.pieces import Call, Piece, Result, document, parts_of, unread
from conceptx_hub.tracing.logs.values import Fields, fields_of, type_of


def part(block: Fields) -> list[Piece] | None:
    kind, call, content = type_of(block), block.get("tool_use_id"), block.get("content")
    if kind in ("tool_use", "server_tool_use", "mcp_tool_use"):
        return [Call(block.get("id"), block.get("name"), block.get("input"))]
    if kind == "web_fetch_tool_result":
        return [Result(call, fields_of(content).get("content") or [unread(kind)])]
    if kind == "web_search_tool_result":  # Its pages are encrypted.
        return [Result(call, [unread(kind)])]
    if kind.endswith("tool_result") and "tool_use_id" in block:
        return [Result(call, content or "")]
    if kind == "search_result":
        return _documents(content, block.get("title") or block.get("source")) or None
    if kind == "document":
        source = fields_of(block.get("source"))
        body = source.get("data") if type_of(source) == "text" else source.get("content")
        found = _documents(body, block.get("title"))
        return _documents(block.get("context"), block.get("title")) + found if found else None
    return None


def _documents(content: object, title: object) -> list[Piece]:
    parts = map(fields_of, parts_of(content))
    return [document(one["text"], title) if "text" in one else unread(type_of(one) or "document") for one in parts]
