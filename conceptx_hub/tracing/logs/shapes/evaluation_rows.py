"""The retrieved contexts and tools of a Ragas or DeepEval row."""

import re
from typing import Any

from conceptx_hub.tracing.logs.pieces import Call, Piece, Result, document, parts_of, result
from conceptx_hub.tracing.logs.shapes import langchain, ollama
from conceptx_hub.tracing.logs.values import Fields, fields_of, first_of, items_of, name_in, parsed

_CONTEXTS = ("retrieved_contexts", "contexts", "retrieval_context", "retrievalContext")
_OTHER_CONTEXTS = (
    *("context", "documents", "docs", "passages", "chunks", "sources", "search_results"),
    *("source_documents", "retrieved_documents", "retrieved_docs"),
)
_ABOUT_A_DOCUMENT = {"id", "type", "title", "source", "url", "score", "metadata"}
# DeepEval's JSON lines join contexts with bars. Those of a table have spaces beside them.
_BAR = re.compile(r"(?<=[^\s|:-])\|(?=[^\s|:-])")
_ID = re.compile(r"[!-~]+")
_SOURCED = re.compile(r"deepeval_source=(.*?),deepeval_context=(.*)", re.DOTALL)


def documents(row: Fields) -> list[Fields]:
    # A retrieval chain returns its documents with its answer.
    places = [row, *(row[name] for name in ("outputs", "output") if isinstance(row.get(name), dict))]
    retrieved, others = (
        [found for place in places for name in names if (found := parsed(place.get(name)))]
        for names in (_CONTEXTS, _OTHER_CONTEXTS)
    )
    # Beside `messages`, an object of such a name is as likely to hold a request's metadata, and one word an id.
    others = [one for one in others if not (ollama.is_tokens(one) or ("messages" in row and isinstance(one, dict)))]
    fields = retrieved[:1] or others
    if "actual_output" in row:
        fields = [_BAR.split(one) if isinstance(one, str) else one for one in fields]
    found = (_document(context) for contexts in fields for context in items_of(contexts) if context)
    kept = (one for one in found if retrieved or "messages" not in row or not _ID.fullmatch(one["text"]))
    return list({one["text"]: one for one in kept}.values())


def _document(context: Any) -> Fields:
    if isinstance(context, str):
        return document(found[2], found[1]) if (found := _SOURCED.fullmatch(context)) else document(context)
    fields = langchain.unwrapped(fields_of(context))
    name = name_in(fields, "page_content", "pageContent", "context", "content", "text")
    title = first_of(fields_of(fields.get("metadata")) | fields, "title", "source")
    has_more = any(value is not None and key not in (name, *_ABOUT_A_DOCUMENT) for key, value in fields.items())
    return document(fields[name] if name and not has_more else context, title)


def tools(row: Fields) -> list[Piece]:
    pieces: list[Piece] = []
    for number, tool in enumerate(map(fields_of, items_of(parsed(first_of(row, "tools_called", "toolsCalled"))))):
        if tool.get("output") is not None:
            call = Call(f"tool_{number}", tool.get("name"), first_of(tool, "input_parameters", "inputParameters"))
            pieces += [call, result(call.id, tool["output"])]
    return pieces


def message(turn: Fields) -> Fields | None:
    """A turn of a DeepEval conversation has its own contexts and tools."""
    if turn.get("role") != "assistant":
        return None
    found = documents(turn) if name_in(turn, *_CONTEXTS) else []
    used = [Call("retrieval", "retrieve", None), Result("retrieval", found)] * bool(found) + tools(turn)
    return {"role": "assistant", "content": used + parts_of(turn.get("content"))} if used else None
