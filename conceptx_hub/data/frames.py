"""Data that is already in memory, as a table."""

from collections.abc import Iterator
from typing import Any

from conceptx_hub.data.tables import Row, Table
from conceptx_hub.errors import ConceptXError


def dataset_table(dataset: Any, name: str) -> Table:
    def rows() -> Iterator[Row]:
        for batch in dataset.with_format("arrow").iter(batch_size=4096):
            yield from batch.to_pylist()

    return Table(name, dataset.column_names, len(dataset), rows, dataset.features.arrow_schema)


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
