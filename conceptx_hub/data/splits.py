"""The form that the project's datasets take: one typed Arrow table for each split."""

from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from conceptx_hub.files import atomic_folder

Splits = dict[str, pa.Table]


def save_splits(splits: Splits, folder: str | Path) -> None:
    """Write a new folder of `<split>.parquet` files, which `datasets.load_dataset(folder)` reads."""
    stamp = {"format": "conceptx-dataset", "format_version": "1"}
    with atomic_folder(folder) as draft:
        for name, table in splits.items():
            parquet.write_table(table.replace_schema_metadata(stamp), draft / f"{name}.parquet")
