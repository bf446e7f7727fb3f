"""Parquet files, a batch of rows at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from conceptx_hub.data.cells import Row
from conceptx_hub.data.columns import TextNames, distinct_names
from conceptx_hub.data.formats.contents import Contents
from conceptx_hub.errors import ConceptXError, first_line
from conceptx_hub.text_files import open_bytes


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    with open_bytes(path) as source:
        try:
            yield ParquetFile(source, buffer_size=2**20, pre_buffer=False)
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            raise ConceptXError(f"'{path.name}' is not a readable Parquet file: {first_line(error)}") from error


def _cells(column: Any) -> list[Any]:
    import pyarrow as pa

    try:
        return column.to_pylist()
    except ValueError:
        if not pa.types.is_timestamp(column.type):
            raise
        # Without pandas, Python has no type for nanoseconds.
        return column.cast(pa.timestamp("us", column.type.tz), safe=False).to_pylist()


def read_parquet(path: Path, _names: TextNames) -> Contents:
    import pyarrow as pa

    with _opened(path) as file:
        stored, length = file.schema_arrow, file.metadata.num_rows
    columns, repeated = distinct_names(stored.names)

    def rows() -> Iterator[Row]:
        with _opened(path) as file:
            for batch in file.iter_batches(batch_size=1024, use_threads=False):
                for cells in zip(*map(_cells, batch.columns), strict=True):
                    yield dict(zip(columns, cells, strict=True))

    schema = pa.schema(field.with_name(name) for field, name in zip(stored, columns, strict=True))
    return Contents(columns, length, rows, repeated=repeated, schema=schema)
