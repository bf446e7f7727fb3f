"""JSON lines, arrays and exports as rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from conceptx_hub.data.cells import Row
from conceptx_hub.data.columns import TextNames, spelling
from conceptx_hub.data.formats import json_shapes as shapes
from conceptx_hub.data.formats.json_values import is_array, json_values
from conceptx_hub.data.tables import Table
from conceptx_hub.errors import ConceptXError
from conceptx_hub.text_files import TextFile

Records = Callable[[], Iterable[Row]]

_ROWS_TO_SEARCH = 5000


class SeveralListsError(ConceptXError):
    """Only the name of the text column can tell which of a document's lists holds the rows."""

    def __init__(self, question: str) -> None:
        super().__init__(f"{question} with --column.")
        self.question = question


def _top_records(file: TextFile, names: TextNames, *, by_line: bool) -> tuple[Records, bool]:
    """Return the outermost records, and whether they are one document rather than rows."""
    opening = list(islice(json_values(file), 2))
    if not opening:
        raise ConceptXError(f"'{file.path.name}' is empty.")
    first = opening[0]
    if len(opening) == 1 and isinstance(first, dict) and not is_array(file):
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


def _column_at(route: shapes.Route, records: Sequence[Row], names: TextNames) -> str:
    """Return the dotted name by which a user asks for the texts at the end of a route."""
    fields = (key for item in shapes.follow(records, route) for key in shapes.flattened(item) if key in names)
    return ".".join((*route, next(fields, "text")))[:120]


def _route_to_rows(name: str, records: Sequence[Row], names: TextNames, *, document: bool) -> shapes.Route:
    routes = list(shapes.routes_to_text(records, names))
    if len(routes) > 1:
        choices = " or ".join(repr(_column_at(route, records, names)) for route in routes[:10])
        raise SeveralListsError(f"'{name}' holds several lists of texts. Name {choices}")
    if routes:
        return routes[0]
    if document and not shapes.holds_text(flat := shapes.flattened(records[0]), names):
        # The user will be asked for the column, and should be shown those of the likeliest list.
        longest = max(shapes.lists_in(records), key=lambda key: len(flat[key]), default=None)
        return (longest,) if longest else ()
    return ()


def _text_is_nested(records: Sequence[Row], names: TextNames, prefix: str) -> bool:
    """Tell whether the text can only be in an object inside each record."""
    if any(shapes.holds_text(record, names, prefix) for record in records):
        return False
    unnamed = not any(key in names for record in records for key in record)
    return unnamed or any(shapes.holds_text(shapes.flattened(record), names, prefix) for record in records)


def _with_replies(record: Row, names: TextNames, *, flatten: bool) -> Iterator[Row]:
    row = shapes.flattened(record) if flatten else record
    keys = shapes.reply_lists(row, names)
    yield {key: value for key, value in row.items() if key not in keys} if keys else row
    for key in keys:
        for reply in row[key]:
            yield from _with_replies(reply, names, flatten=flatten)


def read_json(path: Path, names: TextNames, *, by_line: bool = False) -> Table:
    file = TextFile(path)
    top, document = _top_records(file, names, by_line=by_line)
    opening = list(islice(top(), shapes.RECORDS_TO_INSPECT))
    own_text = any(shapes.holds_text(shapes.flattened(record), names) for record in opening)
    # A document's own "message" or "text" describes it, and is not one of its rows.
    are_rows = own_text and (by_line or not document)
    route = () if are_rows else _route_to_rows(path.name, opening, names, document=document)
    prefix = "".join(f"{key}." for key in route)
    flatten = _text_is_nested(list(islice(shapes.follow(opening, route), shapes.RECORDS_TO_INSPECT)), names, prefix)
    if not (names.chosen and spelling(names.names[0]).startswith(spelling(prefix))):
        prefix = ""

    def records() -> Iterator[Row]:
        for record in shapes.follow(top(), route):
            if by_line and not route:  # A row for each line, as programs match these lines to the output's.
                yield shapes.flattened(record) if flatten else record
            else:
                for row in _with_replies(record, names, flatten=flatten):
                    yield {prefix + key: value for key, value in row.items()} if prefix else row

    length, unread = 0, ""
    columns: Row = {}
    for record in records():
        length += 1
        if not record.keys() <= columns.keys():
            columns |= dict.fromkeys(record)
        if not unread and length <= _ROWS_TO_SEARCH and (deeper := next(shapes.routes_to_text([record], names), ())):
            unread = ".".join((*route, _column_at(deeper, [record], names)))
    notes = file.notes
    if route:
        notes.append(f"The rows are those under {'.'.join(route)[:80]!r}.")
        notes += ["The text outside that list is not read."] * own_text
    if unread:
        notes.append(f"The rows hold further texts, which are not read. For those, name the column {unread!r}.")
    return Table(path.name, list(columns), length, lambda: (columns | record for record in records()), notes=notes)
