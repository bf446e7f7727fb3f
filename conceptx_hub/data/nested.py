"""The fields of a table's nested objects as columns of their own, such as `labels.toxic`."""

from dataclasses import replace
from itertools import islice
from typing import Any

from conceptx_hub.data.cells import Row, other_than_text
from conceptx_hub.data.formats.json_shapes import flattened, is_records
from conceptx_hub.data.tables import Table

_ROWS_TO_SAMPLE = 1000
_MOST_FIELDS = 200  # Objects whose keys are ids would give every row a column for each.


def _fields(name: str, cell: Any) -> Row:
    """Return the values inside a cell by dotted name. A list of objects gives a list for each of their fields."""
    if isinstance(cell, dict) and cell:
        return {
            key: one for part, value in flattened(cell, f"{name}.").items() for key, one in _fields(part, value).items()
        }
    if not (is_records(cell) and other_than_text(cell)):
        return {name: cell}
    gathered: dict[str, list[Any]] = {}
    for record in cell:
        for key, value in _fields(name, record).items():
            gathered.setdefault(key, []).extend(value if isinstance(value, list) else [value])
    return gathered


def with_fields(table: Table) -> Table:
    """Return the table with each column of objects replaced by their fields."""
    inside: dict[str, Row] = {column: {} for column in table.columns}
    for row in islice(table.rows(), _ROWS_TO_SAMPLE):
        for column, names in inside.items():
            if (cell := row[column]) is not None and not (isinstance(cell, list | dict) and not cell):
                names |= dict.fromkeys(_fields(column, cell))
    nested = sorted((one for one in inside if inside[one].keys() - {one}), key=lambda one: len(inside[one]))
    while sum(len(inside[column]) for column in nested) > _MOST_FIELDS:
        inside[nested.pop()].clear()
    if not nested:
        return table
    empty = dict.fromkeys(name for column, names in inside.items() for name in names or [column])

    def opened(row: Row) -> Row:
        return empty | {name: value for column in nested for name, value in _fields(column, row[column]).items()} | row

    return replace(table, columns=list(empty), rows=lambda: map(opened, table.rows()), schema=None)
