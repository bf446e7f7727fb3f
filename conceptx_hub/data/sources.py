"""Find one split of a dataset that is a file, a folder or a Hub id."""

import re
from dataclasses import replace
from importlib.util import find_spec
from itertools import chain
from os import PathLike
from pathlib import Path

from conceptx_hub.data.cells import text_only
from conceptx_hub.data.frames import dataset_table, frame_table
from conceptx_hub.data.tables import Table, is_table_name, open_table
from conceptx_hub.errors import ConceptXError, first_line, loading
from conceptx_hub.installation import missing_library

_SPLIT_NAMES = {"train": "train", "validation": "validation|valid|val|dev", "test": "test"}


def _folder_split(folder: Path, split: str, column: str | None) -> Table | None:
    pattern = re.compile(rf"({_SPLIT_NAMES[split]})(-\d+-of-\d+[^.]*)?(\.\w+)(\.gz)?", re.IGNORECASE)
    paths = sorted(
        path
        for path in chain(folder.glob("*"), folder.glob("data/*"))
        if pattern.fullmatch(path.name) and is_table_name(path)
    )
    if len({tuple(path.suffixes) for path in paths}) > 1:
        raise ConceptXError(f"'{folder}' holds {' and '.join(path.name for path in paths)}. Keep or name only one.")
    shards = [open_table(path, column=column) for path in paths]
    if not shards:
        return None
    if len(shards) == 1:
        return shards[0]
    empty = dict.fromkeys(column for shard in shards for column in shard.columns)
    return replace(
        shards[0],
        name=f"{shards[0].name} and {len(shards) - 1} more",
        columns=list(empty),
        length=sum(shard.length for shard in shards),
        rows=lambda: (empty | row for shard in shards for row in shard.rows()),
        schema=shards[0].schema if all(shard.schema == shards[0].schema for shard in shards) else None,
    )


def _hub_split(name: str, split: str) -> Table | None:
    if not find_spec("datasets"):
        raise ConceptXError(f"There is no file or folder '{name}'. Is it on the Hub? {missing_library('datasets')}")
    from datasets import load_dataset
    from datasets.exceptions import DatasetsError

    try:
        with loading(name, "dataset"):
            splits = load_dataset(name)
    except (RuntimeError, DatasetsError) as error:
        if "scripts are no longer supported" in str(error):
            raise ConceptXError(
                f"The dataset '{name}' is a Python script, which is never run here. Download its data files and "
                "name them, or use a copy that holds Parquet or CSV files."
            ) from error
        raise ConceptXError(f"Cannot load the dataset '{name}': {first_line(error.__cause__ or error)}") from error
    found = next((data for key, data in splits.items() if re.fullmatch(_SPLIT_NAMES[split], key)), None)
    return None if found is None else dataset_table(found, name)


def find_split(source: str | Path, split: str, *, column: str | None = None) -> Table | None:
    """Return the `train`, `validation` or `test` split of a folder or Hub dataset. A single file has no splits."""
    path = Path(source)
    if path.is_dir():
        return _folder_split(path, split, column)
    if path.is_file() or is_table_name(path):
        return None
    return _hub_split(str(source), split)


def open_source(source: str | Path, split: str, *, column: str | None = None) -> Table:
    """Return a file whole, or the named split of a folder or Hub dataset."""
    if split not in _SPLIT_NAMES:
        raise ConceptXError(f"Unknown split '{split}'. Choose from: {', '.join(_SPLIT_NAMES)}.")
    path = Path(source)
    if path.is_file() or is_table_name(path):
        return open_table(path, column=column)
    if table := find_split(source, split, column=column):
        return table
    raise ConceptXError(f"'{source}' has no {split} split, such as {split}.csv or {split}.parquet. Name a file.")


def any_table(source: object, split: str, column: str | None) -> Table:
    """Open what `open_source` does, or wrap data that is in memory."""
    return open_source(str(source), split, column=column) if isinstance(source, str | PathLike) else frame_table(source)


def read_texts(table: Table, column: str | None = None) -> list[str]:
    """Return a table's texts, without the blank ones. A table that lacks `column` may have one of a usual name."""
    found = table.text_column(column if column and table.find([column]) else None)
    return [text for row in table.rows() if (text := text_only(row[found])).strip()]


def source_name(source: str | Path) -> str:
    """Name a source for the record without giving away where it lies on the user's machine."""
    if not Path(source).exists():
        return str(source)
    path = Path(source).resolve()
    is_split = re.fullmatch("|".join(_SPLIT_NAMES.values()), path.stem, re.IGNORECASE)
    return f"{path.parent.name}/{path.name}" if is_split else path.name
