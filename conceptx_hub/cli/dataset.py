"""`conceptx dataset`."""

from pathlib import Path
from typing import Annotated

import typer

from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import require_new_folder
from conceptx_hub.hub.repos import DATASETS


def dataset(
    name: Annotated[str, typer.Argument(help=f"One of: {', '.join(DATASETS)}.")],
    output: Annotated[Path, typer.Option(help="A new folder for the Parquet files.")],
    source: Annotated[
        str | None, typer.Option(help="The public data to build on: a Hub id, file or folder. Default: the Hub's.")
    ] = None,
) -> None:
    """Build one of the project's datasets."""
    if name not in DATASETS:
        raise ConceptXError(f"Unknown dataset {name!r}; choose from {', '.join(DATASETS)}.")
    require_new_folder(output)
    from conceptx_hub.data.splits import save_splits
    from conceptx_hub.hub.stage import build_dataset

    splits = build_dataset(name, source)
    save_splits(splits, output)
    for split, table in splits.items():
        print(f"Wrote {table.num_rows:,} rows to {output / f'{split}.parquet'}")
