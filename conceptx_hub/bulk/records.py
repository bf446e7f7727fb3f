"""Rows that come with no Arrow types, as JSON's and CSV's do: the type that each column needs, and a batch of them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from conceptx_hub.data.cells import Row, valid_unicode
from conceptx_hub.errors import ConceptXError

_MOST_COLUMNS = 1000
_ARROW_TYPES = {"bool": {"bool"}, "int64": {"int", "long"}, "float64": {"int", "float"}}


def _kind(value: object) -> str:
    if type(value) is int and abs(value) > 2**53:  # A float would round it.
        return "long" if abs(value) < 2**63 else "str"
    return type(value).__name__


def note_kinds(kinds: dict[str, set[str]], record: Row) -> None:
    for name, value in record.items():
        kinds.setdefault(name, set()).add(_kind(value))
    if len(kinds) > _MOST_COLUMNS:
        raise ConceptXError(f"its objects have over {_MOST_COLUMNS:,} different keys.")


def arrow_type(kinds: Iterable[str]) -> str:
    """Return the Arrow type that holds all these kinds of value exactly. Text is the last resort."""
    found = set(kinds) - {"NoneType"}
    return next((name for name, holds in _ARROW_TYPES.items() if found and found <= holds), "string")


def _as_text(value: Any) -> str | None:
    if value is None:
        return None
    return valid_unicode(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def as_arrow(records: Sequence[Row], types: Mapping[str, str]) -> pa.RecordBatch:
    columns = {}
    for name, kind in types.items():
        values = [record.get(name) for record in records]
        columns[name] = pa.array(list(map(_as_text, values)) if kind == "string" else values, kind)
    return pa.record_batch(columns)
