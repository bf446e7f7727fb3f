"""Where the rows lie in a JSON document: in pandas' layouts, under ids, or in an export's list of messages."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from conceptx_hub.data.cells import Row, other_than_text
from conceptx_hub.data.columns import TextNames, distinct_names

RECORDS_TO_INSPECT = 200
_REPLIES = {"replies", "children", "comments", "thread"}
# Chat exports repeat or quote parts of a message under these keys.
_DECORATIONS = {"text_entities", "entities", "blocks", "attachments", "embeds", "reactions", "mentions", "files"}

Route = tuple[str, ...]  # The dotted name of each list on the way down to the rows.


def flattened(record: Row, prefix: str = "") -> Row:
    """Return a record with the fields of its nested objects under dotted names, such as `data.body`."""
    flat: Row = {}
    for key, value in record.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) and value else {prefix + key: value}
    return flat


def holds_text(record: Row, names: TextNames, prefix: str = "") -> bool:
    return any(
        value is not None and not other_than_text(value) and (key in names or prefix + key in names)
        for key, value in record.items()
    )


def is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _is_plain(values: Iterable[Any]) -> bool:
    return not any(isinstance(value, dict | list) for value in values)


def under_header(header: list[Any], rows: Iterable[list[Any]]) -> Iterator[Row]:
    """Name the cells of rows that are arrays. A cell past the header's end is named by its position."""
    names, _ = distinct_names(map(str, header))
    for cells in rows:
        yield {names[at] if at < len(names) else f"column_{at + 1}": cell for at, cell in enumerate(cells)}


def as_records(value: Any, names: TextNames) -> Any:
    """Return a document in which every table, however it was laid out, is a list of records."""
    if isinstance(value, list) and len(value) > 1 and all(isinstance(item, list) for item in value):
        return list(under_header(value[0], value[1:])) if any(str(cell) in names for cell in value[0]) else value
    if not isinstance(value, dict) or not value:
        return value
    parts, columns, data = list(value.values()), value.get("columns"), value.get("data")
    if isinstance(columns, list) and isinstance(data, list) and all(isinstance(row, list) for row in data):
        return list(under_header(columns, data))
    if value.keys() == {"schema", "data"} and is_records(data):
        return data
    named = [part for key, part in value.items() if key in names]
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts) and any(map(_is_plain, named)):
        return [dict(zip(value, cells, strict=True)) for cells in zip(*parts, strict=True)]
    if all(isinstance(part, dict) for part in parts):
        by_id = sum(holds_text(part, names) for part in parts)
        if all(map(str.isdigit, value)) or (not named and by_id > max(1, len(parts) / 2)):
            return [{"key": key} | part for key, part in value.items()]
        same_index = all(part.keys() == parts[0].keys() for part in parts)
        if not by_id and same_index and all(map(_is_plain, (part.values() for part in named or parts))):
            return [{column: part[index] for column, part in value.items()} for index in parts[0]]
    return {
        key: [{key: text} for text in part]
        if key in names and isinstance(part, list) and _is_plain(part)
        else as_records(part, names)
        for key, part in value.items()
    }


def _items(records: Iterable[Row], key: str) -> Iterator[Row]:
    for record in records:
        if isinstance(items := flattened(record).get(key), list):
            yield from (item if isinstance(item, dict) else {key: item} for item in items)


def follow(records: Iterable[Row], route: Route) -> Iterable[Row]:
    """Return the records at the end of a route."""
    for key in route:
        records = _items(records, key)
    return records


def lists_in(records: Sequence[Row]) -> list[str]:
    """Return the dotted names under which these records hold lists of other records."""
    found = (key for record in records for key, value in flattened(record).items() if is_records(value))
    return [key for key in dict.fromkeys(found) if key.rpartition(".")[2] not in _DECORATIONS]


def routes_to_text(records: Sequence[Row], names: TextNames, route: Route = ()) -> Iterator[Route]:
    """Yield the way to each outermost list, inside these records, whose items hold a text."""
    for key in lists_in(records):
        here, prefix = (*route, key), ".".join((*route, key, ""))
        if any(holds_text(flattened(item), names, prefix) for item in _items(records, key)):
            yield here
        else:
            yield from routes_to_text(list(islice(_items(records, key), RECORDS_TO_INSPECT)), names, here)


def reply_lists(record: Row, names: TextNames) -> list[str]:
    """Return the names under which a record holds replies with texts of their own."""
    return [
        key
        for key, value in record.items()
        if is_records(value)
        and not _REPLIES.isdisjoint(key.split("."))
        and any(holds_text(flattened(reply), names) for reply in value)
    ]
