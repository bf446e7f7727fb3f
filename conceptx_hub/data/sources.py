"""Find a table, or its texts, in a file, a split of a folder or Hub dataset, or data in memory."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

from conceptx_hub.data.cells import cell_text, text_only
from conceptx_hub.data.formats.parquet import arrow_rows
from conceptx_hub.data.opening import PROMPT_COLUMNS, is_table_name, open_table
from conceptx_hub.data.tables import Table, concatenated
from conceptx_hub.display import counted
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
    if len(shards) > 1:
        return replace(concatenated(shards), name=f"{shards[0].name} and {len(shards) - 1} more")
    return shards[0] if shards else None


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


def dataset_table(dataset: Any, name: str) -> Table:
    batches = partial(dataset.with_format("arrow").iter, batch_size=4096)
    return Table(name, dataset.column_names, len(dataset), lambda: arrow_rows(batches()), dataset.features.arrow_schema)


def frame_table(data: object) -> Table:
    """Wrap a list of texts, a pandas DataFrame or a Hugging Face Dataset."""
    if isinstance(data, list | tuple) and all(isinstance(text, str) for text in data):
        return Table("a list", ["text"], len(data), lambda: ({"text": text} for text in data))

    from datasets import Dataset
    from pandas import DataFrame

    if isinstance(data, Dataset):
        return dataset_table(data, "a Dataset")
    if not isinstance(data, DataFrame):
        raise ConceptXError(f"The data must be a path, Hub id, DataFrame or Dataset, not {type(data).__name__}.")
    columns = [str(column) for column in data.columns]
    if len(set(columns)) < len(columns):
        raise ConceptXError("Two columns of the DataFrame have the same name. Rename one.")
    cells = data.astype(object).where(data.notna(), None).to_numpy()
    return Table("a DataFrame", columns, len(data), lambda: (dict(zip(columns, row, strict=True)) for row in cells))


def read_prompt_file(path: str | Path, column: str | None = None) -> Iterator[str]:
    """Return each row's prompt, which is empty if it has none. As in Alpaca, an `input` follows its `instruction`."""
    table = open_table(path, column=column, usual=PROMPT_COLUMNS)
    instruction, extra = table.find(["instruction"]), table.find(["input"])
    if instruction and extra and not column and not table.find(["prompt"]):
        table.note(f"Reading {counted(table.length)} from the columns {instruction!r} and {extra!r}, joined.")
        parts = ((text_only(row[instruction]), cell_text(row[extra])) for row in table.rows())
        return ("\n\n".join(filter(str.strip, both)) for both in parts)
    name = table.text_column(column, PROMPT_COLUMNS)
    return (text_only(row[name]) for row in table.rows())
