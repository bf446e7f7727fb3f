"""Parquet files, a batch of rows at a time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from conceptx_hub.data.cells import Row
from conceptx_hub.data.columns import TextNames, distinct_names
from conceptx_hub.data.tables import Table
from conceptx_hub.errors import ConceptXError, first_line
from conceptx_hub.text_files import LONGEST_LINE, check_held_size, open_bytes, too_long


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    with open_bytes(path) as source:
        try:
            yield ParquetFile(source, buffer_size=2**20, pre_buffer=False)
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            raise ConceptXError(f"'{path.name}' is not a readable Parquet file: {first_line(error)}") from error


def parquet_layout(path: Path) -> tuple[Any, list[int]]:
    """Return a file's Arrow schema, and the rows in each of its row groups."""
    with _opened(path) as file:
        schema, groups = file.schema_arrow, [file.metadata.row_group(at) for at in range(file.num_row_groups)]
    for group in groups:
        if group.total_byte_size > LONGEST_LINE * max(1, group.num_rows):
            raise too_long(path, "a row")
        check_held_size(path, group.total_byte_size)
    return schema, [group.num_rows for group in groups]


def parquet_batches(path: Path, start: int, stop: int) -> Iterator[Any]:
    """Yield a stretch of rows with their Arrow types untouched, reading only the row groups that hold it."""
    edges = [0, *accumulate(parquet_layout(path)[1])]
    groups = [group for group, (first, last) in enumerate(pairwise(edges)) if first < stop and start < last]
    at = edges[groups[0]]
    with _opened(path) as file:
        for batch in file.iter_batches(1024, groups, use_threads=False):
            if rows := batch[max(0, start - at) : stop - at]:
                yield rows
            if (at := at + len(batch)) >= stop:
                return


def cells_of(column: Any) -> list[Any]:
    import pyarrow as pa

    try:
        return column.to_pylist()
    except UnicodeDecodeError:  # Not every writer of Parquet checks its text.
        return column.cast(pa.large_binary()).to_pylist()
    except (ValueError, OverflowError) as error:
        if not (pa.types.is_timestamp(column.type) and column.type.unit == "ns"):
            raise ConceptXError(f"A column of {column.type} cannot be read: {first_line(error)}") from error
        # Without pandas, Python has no type for nanoseconds.
        return column.cast(pa.timestamp("us", column.type.tz), safe=False).to_pylist()


def arrow_rows(batches: Iterable[Any], names: Sequence[str] = ()) -> Iterator[Row]:
    for batch in batches:
        for cells in zip(*map(cells_of, batch.columns), strict=True):
            yield dict(zip(names or batch.column_names, cells, strict=True))


def read_parquet(path: Path, _names: TextNames) -> Table:
    import pyarrow as pa

    stored, groups = parquet_layout(path)
    (columns, repeated), length = distinct_names(stored.names), sum(groups)
    schema = pa.schema(field.with_name(name) for field, name in zip(stored, columns, strict=True))
    return Table(
        path.name, columns, length, lambda: arrow_rows(parquet_batches(path, 0, length), columns), schema, repeated
    )
