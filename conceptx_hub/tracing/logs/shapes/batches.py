"""OpenAI's and Anthropic's batches, whose requests and results are lines of two files, in any order."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any

from conceptx_hub.errors import ConceptXError
from conceptx_hub.tracing.logs.values import Fields, failed, fields_of, name_in, type_of

_ASKING, _ANSWERING = ("body", "params"), ("response", "result", "error")


def contents(value: Fields) -> list[Any] | None:
    """Open the body that creates a Message Batch."""
    return value["requests"] if value.keys() == {"requests"} and isinstance(value["requests"], list) else None


def is_request(line: Any) -> bool:
    return _is_line(line) and bool(name_in(line, *_ASKING)) and not name_in(line, *_ANSWERING)


def _is_result(line: Any) -> bool:
    asks = _is_line(line) and name_in(line, *_ASKING, "messages", "request", "input", "prompt")
    return _is_line(line) and not asks and bool(name_in(line, *_ANSWERING))


def _is_line(value: Any) -> bool:
    return isinstance(value, dict) and "custom_id" in value


def joined(records: Iterable[Any]) -> Iterator[Any]:
    """Yield each pair as one record when its second line comes, and at the end the lines that have no partner."""
    with closing(sqlite3.connect("", check_same_thread=False)) as waiting:  # With no name, it is a temporary file.
        waiting.execute("CREATE TABLE lines (name, asks, line)")
        waiting.execute("CREATE INDEX by_name ON lines (name, asks)")
        for record in records:
            if not ((asks := is_request(record)) or _is_result(record)):
                yield record
                continue
            name = ascii(record["custom_id"])
            partner = (name, not asks)
            found = waiting.execute("SELECT line FROM lines WHERE name = ? AND asks = ? LIMIT 2", partner).fetchall()
            if len(found) > 1:
                raise ConceptXError(f"Several lines have the custom_id {name[:60]}. Trace each batch by itself.")
            if found:
                waiting.execute("DELETE FROM lines WHERE name = ? AND asks = ?", partner)
                request, outcome = (record, json.loads(found[0][0]))[:: 1 if asks else -1]
                yield request | {field: outcome[field] for field in _ANSWERING if field in outcome}
            else:
                waiting.execute("INSERT INTO lines VALUES (?, ?, ?)", (name, asks, json.dumps(record, default=str)))
        yield from (json.loads(line) for (line,) in waiting.execute("SELECT line FROM lines ORDER BY rowid"))


def exchange(line: Fields) -> Fields | None:
    if _is_result(line):
        raise ConceptXError(
            f"The batch result {str(line['custom_id'])[:60]!r} has no request. Give the batch's input file too, "
            "as requests (--requests)."
        )
    if not (_is_line(line) and type_of(outcome := fields_of(line.get("result")))):
        return None
    if "message" not in outcome:
        raise failed(outcome.get("error") or outcome["type"])
    return line | {"response": outcome["message"]}
