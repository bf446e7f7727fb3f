"""Cut any other file that `open_table` reads into parts, and read one."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from pathlib import Path

from conceptx_hub.bulk.parts import Batch, Part, Survey, cuts_by_row, stamp_of
from conceptx_hub.bulk.records import as_arrow, note_kinds
from conceptx_hub.data.cells import valid_unicode
from conceptx_hub.data.opening import open_table
from conceptx_hub.data.tables import Table
from conceptx_hub.toxicity.scoring.batches import chunks


def survey(path: Path, part_bytes: int, column: str | None) -> Survey:
    stamp, table = stamp_of(path), open_table(path, column=column)
    kinds: dict[str, set[str]] = {}
    for row in table.rows():
        note_kinds(kinds, row)
    columns = {valid_unicode(name): sorted(found) for name, found in kinds.items()}
    return Survey(stamp, columns, cuts_by_row(path, [table.length], part_bytes), as_table=column or "")


@lru_cache(maxsize=1)
def _opened(path: Path, _stamp: str, column: str | None) -> Table:
    """Opening reads the whole file, and a worker's next part is likely to be of the same one."""
    return open_table(path, column=column or None, quiet=True)


def read(path: Path, part: Part, column: str, types: Mapping[str, str]) -> Iterator[Batch]:
    rows = islice(_opened(path, part.stamp, part.as_table).rows(), part.start, part.start + part.rows)
    for records in chunks(rows, lambda row: sum(len(cell) for cell in row.values() if isinstance(cell, str))):
        yield Batch(as_arrow(records, types), [record.get(column) for record in records], {})
