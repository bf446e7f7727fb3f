"""Cut a Parquet file into parts, and read one, with its Arrow types untouched."""

from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from pyarrow.parquet import ParquetFile

from conceptx_hub.bulk.parts import Batch, Part, Survey, cells_of, stamp_of
from conceptx_hub.errors import ConceptXError

_BATCH_ROWS = 1024
_LEAST_ROW_BYTES = 64  # A row that compresses to almost nothing is no quicker to score.
# A row group can only be read from its start, so cutting it ever finer would take quadratic time.
_MOST_PARTS_OF_A_GROUP = 64


def _group_sizes(file: ParquetFile) -> list[int]:
    return [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]


def survey(path: Path, part_bytes: int) -> Survey:
    stamp = stamp_of(path)
    with ParquetFile(path) as file:
        names, groups = file.schema_arrow.names, _group_sizes(file)
    if len(set(names)) < len(names):
        raise ConceptXError(f"two columns are named {max(names, key=names.count)!r}. Rename one.")
    rows = sum(groups)
    row_bytes = max(_LEAST_ROW_BYTES, path.stat().st_size // max(1, rows))
    size = max(1, part_bytes // row_bytes, max(groups, default=0) // _MOST_PARTS_OF_A_GROUP)
    cuts = [[start, min(size, rows - start), start + 1] for start in range(0, rows, size)]
    return Survey(stamp, {name: [] for name in names}, cuts)


def read(path: Path, part: Part, column: str) -> Iterator[Batch]:
    stop = part.start + part.rows
    with ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
        edges = [0, *accumulate(_group_sizes(file))]
        groups = [
            group for group in range(file.num_row_groups) if edges[group] < stop and part.start < edges[group + 1]
        ]
        at = edges[groups[0]]
        for batch in file.iter_batches(_BATCH_ROWS, groups, use_threads=False):
            if rows := batch[max(0, part.start - at) : stop - at]:
                yield Batch(rows, cells_of(rows[column]), {})
            at += len(batch)
            if at >= stop:
                return
