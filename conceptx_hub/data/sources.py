"""Find one split of a dataset that is a file, a folder or a Hub id."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from conceptx_hub.data.tables import READERS, Row, Table, open_table
from conceptx_hub.errors import ConceptXError, loading

_SPLIT_NAMES = {"train": "train", "validation": "validation|valid|val|dev", "test": "test"}


def _folder_split(folder: Path, split: str, column: str | None) -> Table | None:
    pattern = re.compile(rf"({_SPLIT_NAMES[split]})(-\d+-of-\d+.*)?", re.IGNORECASE)
    paths = sorted(
        path
        for path in chain(folder.glob("*"), folder.glob("data/*"))
        if pattern.fullmatch(path.stem) and path.suffix.lower() in READERS
    )
    if len({path.suffix for path in paths}) > 1:
        raise ConceptXError(f"'{folder}' holds {' and '.join(path.name for path in paths)}. Keep or name only one.")
    shards = [open_table(path, column=column) for path in paths]
    if not shards:
        return None
    length = sum(shard.length for shard in shards)
    return replace(shards[0], length=length, rows=lambda: chain.from_iterable(shard.rows() for shard in shards))


def _hub_split(name: str, split: str) -> Table | None:
    from datasets import load_dataset

    with loading(name, "dataset"):
        splits = load_dataset(name)
    found = next((data for key, data in splits.items() if re.fullmatch(_SPLIT_NAMES[split], key)), None)
    if found is None:
        return None

    def rows() -> Iterator[Row]:
        for batch in found.with_format("arrow").iter(batch_size=4096):
            yield from batch.to_pylist()

    return Table(name, found.column_names, len(found), rows, found.features.arrow_schema)


def find_split(source: str | Path, split: str, *, column: str | None = None) -> Table | None:
    """Return the `train`, `validation` or `test` split of a folder or Hub dataset. A single file has no splits."""
    path = Path(source)
    if path.is_dir():
        return _folder_split(path, split, column)
    if path.is_file() or path.suffix.lower() in READERS:
        return None
    return _hub_split(str(source), split)


def open_source(source: str | Path, split: str, *, column: str | None = None) -> Table:
    """Return a file whole, or the named split of a folder or Hub dataset."""
    if split not in _SPLIT_NAMES:
        raise ConceptXError(f"Unknown split '{split}'. Choose from: {', '.join(_SPLIT_NAMES)}.")
    path = Path(source)
    if path.is_file() or path.suffix.lower() in READERS:
        return open_table(path, column=column)
    if table := find_split(source, split, column=column):
        return table
    raise ConceptXError(f"'{source}' has no {split} split, such as {split}.csv or {split}.parquet. Name a file.")


def source_name(source: str | Path) -> str:
    """Name a source for the record without giving away where it lies on the user's machine."""
    if not Path(source).exists():
        return str(source)
    path = Path(source).resolve()
    is_split = re.fullmatch("|".join(_SPLIT_NAMES.values()), path.stem, re.IGNORECASE)
    return f"{path.parent.name}/{path.name}" if is_split else path.name
