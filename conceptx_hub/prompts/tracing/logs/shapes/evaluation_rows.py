"""The retrieved contexts and tools of a Ragas or DeepEval row."""

import re
from typing import Any

from conceptx_hub.prompts.tracing.logs.pieces import Call, Piece, Result, document, parts_of, result
from conceptx_hub.prompts.tracing.logs.shapes import langchain, ollama
from conceptx_hub.prompts.tracing.logs.values import Fields, fields_of, first_of, items_of, name_in, parsed

_CONTEXTS = ("retrieved_contexts", "contexts", "retrieval_context", "retrievalContext")
# Beside `messages`, these names are as likely to hold something else.
_LOOSE_CONTEXTS = ("context", "documents", "source_documents")
# DeepEval's JSON lines join contexts with bars. Those of a table have spaces beside them.
_BAR = re.compile(r"(?<=[^\s|:-])\|(?=[^\s|:-])")
_SOURCED = re.compile(r"deepeval_source=(.*?),deepeval_context=(.*)", re.DOTALL)


def documents(row: Fields) -> list[Fields]:
    names = _CONTEXTS if "messages" in row else _CONTEXTS + _LOOSE_CONTEXTS
    # A retrieval chain returns its documents with its answer.
    places = [row, *(row[name] for name in ("outputs", "output") if isinstance(row.get(name), dict))]
    contexts = next((found for place in places for name in names if (found := parsed(place.get(name)))), None)
    if ollama.is_tokens(contexts):
        return []
    if isinstance(contexts, str) and "actual_output" in row:
        contexts = _BAR.split(contexts)
    return [_document(context) for context in items_of(contexts) if context]


def _document(context: Any) -> Fields:
    if isinstance(context, str):
        return document(found[2], found[1]) if (found := _SOURCED.fullmatch(context)) else document(context)
    fields = langchain.unwrapped(fields_of(context))
    name = name_in(fields, "page_content", "pageContent", "context", "content", "text")
    title = first_of(fields_of(fields.get("metadata")) | fields, "title", "source")
    return document(fields[name], title) if name else document(context)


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
