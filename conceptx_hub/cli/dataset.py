"""`conceptx dataset`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import require_new_folder

if TYPE_CHECKING:
    from conceptx_hub.data.splits import Splits


def _genderbias(source: str | None) -> "Splits":
    from conceptx_hub.data.genderbias import build_genderbias

    if source:
        raise ConceptXError("genderbias is part of the package, so it takes no --source.")
    return build_genderbias()


def _sst2(source: str | None) -> "Splits":
    from conceptx_hub.data.sst2 import HUB_SOURCE, build_sst2

    return build_sst2(source or HUB_SOURCE)


def _augmented(source: str | None) -> "Splits":
    from conceptx_hub.adapting.repair.augmented_set import HUB_SOURCE, build_augmented

    return build_augmented(source or HUB_SOURCE)


BUILDERS: dict[str, Callable[[str | None], "Splits"]] = {
    "genderbias": _genderbias,
    "sst2": _sst2,
    "augmented": _augmented,
}


def dataset(
    name: Annotated[str, typer.Argument(help=f"One of: {', '.join(BUILDERS)}.")],
    output: Annotated[Path, typer.Option(help="A new folder for the Parquet files.")],
    source: Annotated[
        str | None, typer.Option(help="The public data to build on: a Hub id, file or folder. Default: the Hub's.")
    ] = None,
) -> None:
    """Build one of the project's datasets."""
    if name not in BUILDERS:
        raise ConceptXError(f"Unknown dataset {name!r}; choose from {', '.join(BUILDERS)}.")
    require_new_folder(output)
    from conceptx_hub.data.splits import save_splits

    splits = BUILDERS[name](source)
    save_splits(splits, output)
    for split, table in splits.items():
        print(f"Wrote {table.num_rows:,} rows to {output / f'{split}.parquet'}")
