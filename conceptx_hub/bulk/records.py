"""Rows that come with no Arrow types, as JSON's and CSV's do: the type that each column needs, and batches of them."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from conceptx_hub.bulk.parts import Batch
from conceptx_hub.data.cells import Row, valid_unicode
from conceptx_hub.errors import ConceptXError
from conceptx_hub.toxicity.scoring.batches import chunks

_MOST_COLUMNS = 1000
_ARROW_TYPES = {"bool": {"bool"}, "int64": {"int", "long"}, "float64": {"int", "float"}}


def _kind(value: object) -> str:
    if type(value) is int and abs(value) > 2**53:  # A float would round it.
        return "long" if abs(value) < 2**63 else "str"
    return type(value).__name__


def kinds_in(records: Iterable[Row]) -> dict[str, list[str]]:
    """Return each column's kinds of value. Any row may bring a new column."""
    kinds: dict[str, set[str]] = {}
    for record in records:
        for name, value in record.items():
            kinds.setdefault(valid_unicode(name), set()).add(_kind(value))
        if len(kinds) > _MOST_COLUMNS:
            raise ConceptXError(f"its objects have over {_MOST_COLUMNS:,} different keys.")
    return {name: sorted(found) for name, found in kinds.items()}


def arrow_type(kinds: Iterable[str]) -> str:
    """Return the Arrow type that holds all these kinds of value exactly. Text is the last resort."""
    found = set(kinds) - {"NoneType"}
    return next((name for name, holds in _ARROW_TYPES.items() if found and found <= holds), "string")


def _as_text(value: Any) -> str | None:
    if value is None:
        return None
    return valid_unicode(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def batches_of(rows: Iterable[tuple[Row, str | None]], column: str, types: Mapping[str, str]) -> Iterator[Batch]:
    """Batch rows, each of which comes with the problem, if any, that keeps it from being scored."""
    for chunk in chunks(rows, lambda row: len(str(row[0]))):
        columns = {}
        for name, kind in types.items():
            values = [record.get(name) for record, _ in chunk]
            columns[name] = pa.array(list(map(_as_text, values)) if kind == "string" else values, kind)
        cells = [None if problem else record.get(column) for record, problem in chunk]
        yield Batch(pa.record_batch(columns), cells, {at: why for at, (_, why) in enumerate(chunk) if why})
