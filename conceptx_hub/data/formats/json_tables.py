"""JSON lines, arrays and exports as rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from conceptx_hub.data.cells import Row
from conceptx_hub.data.columns import TextNames, spelling
from conceptx_hub.data.formats import json_shapes as shapes
from conceptx_hub.data.formats.contents import Contents
from conceptx_hub.data.formats.json_values import json_values
from conceptx_hub.errors import ConceptXError
from conceptx_hub.text_files import TextFile

Records = Callable[[], Iterable[Row]]


def _top_records(file: TextFile, names: TextNames, *, by_line: bool) -> tuple[Records, bool]:
    """Return the outermost records, and whether they are one document rather than rows."""
    opening = list(islice(json_values(file), 2))
    if not opening:
        raise ConceptXError(f"'{file.path.name}' is empty.")
    first = opening[0]
    if len(opening) == 1 and isinstance(first, dict):
        document = first if by_line else shapes.as_records(first, names)
        return (lambda: document, False) if isinstance(document, list) else (lambda: [document], True)

    def alike() -> Iterator[Any]:
        for number, value in enumerate(json_values(file), 1):
            if type(value) is type(first) and isinstance(value, dict | list | str):
                yield value
            elif value is None and isinstance(first, dict | str):
                yield {} if isinstance(first, dict) else None
            else:
                raise ConceptXError(
                    f"'{file.path.name}', {'line' if by_line else 'item'} {number}: {str(value)[:30]!r} is not a "
                    "row. The rows must all be objects, or all be texts."
                )

    if isinstance(first, list) and shapes.is_records(first):
        return lambda: shapes.follow(({"page": page} for page in alike()), ("page",)), False
    if isinstance(first, list):
        return lambda: shapes.under_header(first, islice(alike(), 1, None)), False
    if isinstance(first, str):
        return lambda: ({names.names[0]: text} for text in alike()), False
    return alike, False


def _find_route(name: str, records: Sequence[Row], names: TextNames, *, document: bool) -> shapes.Route:
    """Return the way to the rows. A document's own "message" or "text" describes it, and is not one of them."""
    own_text = any(shapes.holds_text(shapes.flattened(record), names) for record in records)
    if own_text and not document:
        return ()
    routes = list(shapes.routes_to_text(records, names))
    if len(routes) > 1:
        lists = [".".join(route) for route in routes]
        field = next(
            key for item in shapes.follow(records, routes[0]) for key in shapes.flattened(item) if key in names
        )
        raise ConceptXError(
            f"'{name}' holds several lists of texts: {', '.join(repr(one[:40]) for one in lists[:10])}. "
            f"Name the list and its field with --column, as in {f'{lists[0]}.{field}'[:80]}."
        )
    if routes:
        return routes[0]
    if document and not own_text and not any(key in names for key in records[0]):
        # The user will be asked for the column, and should be shown those of the likeliest list.
        longest = max(shapes.lists_in(records), key=lambda key: len(shapes.flattened(records[0])[key]), default=None)
        return (longest,) if longest else ()
    return ()


def _with_replies(record: Row, names: TextNames, *, flatten: bool) -> Iterator[Row]:
    row = shapes.flattened(record) if flatten else record
    keys = shapes.reply_lists(row, names)
    yield {key: value for key, value in row.items() if key not in keys} if keys else row
    for key in keys:
        for reply in row[key]:
            yield from _with_replies(reply, names, flatten=flatten)


def _read(path: Path, names: TextNames, *, by_line: bool) -> Contents:
    file = TextFile(path)
    top, document = _top_records(file, names, by_line=by_line)
    opening = list(islice(top(), shapes.RECORDS_TO_INSPECT))
    own_text = document and shapes.holds_text(opening[0], names)
    route = _find_route(path.name, opening, names, document=document and not (by_line and own_text))
    sample = list(islice(shapes.follow(opening, route), shapes.RECORDS_TO_INSPECT))
    prefix = "".join(f"{key}." for key in route)
    flatten = not any(shapes.holds_text(record, names, prefix) for record in sample) and (
        any(shapes.holds_text(shapes.flattened(record), names, prefix) for record in sample)
        or not any(key in names for record in sample for key in record)
    )
    if not (names.chosen and spelling(names.names[0]).startswith(spelling(prefix))):
        prefix = ""
    line_for_line = by_line and not route  # Programs match such a file's lines to the output's.

    def records() -> Iterator[Row]:
        for record in shapes.follow(top(), route):
            if line_for_line:
                yield shapes.flattened(record) if flatten else record
            else:
                for row in _with_replies(record, names, flatten=flatten):
                    yield {prefix + key: value for key, value in row.items()} if prefix else row

    length = 0
    columns: Row = {}
    for record in records():
        length += 1
        if not record.keys() <= columns.keys():
            columns |= dict.fromkeys(record)
    notes = file.notes
    if route:
        notes.append(f"The rows are those under {'.'.join(route)[:80]!r}.")
        notes += ["The text outside that list is not read."] * own_text
    if line_for_line and (unread := [key for record in sample for key in shapes.reply_lists(record, names)]):
        notes.append(f"The replies under {unread[0][:40]!r} are not read; to have them as rows, name the file .json.")
    return Contents(list(columns), length, lambda: (columns | record for record in records()), notes)


def read_json(path: Path, names: TextNames) -> Contents:
    return _read(path, names, by_line=False)


def read_json_lines(path: Path, names: TextNames) -> Contents:
    return _read(path, names, by_line=True)
