"""`conceptx score-dataset`"""

from pathlib import Path
from typing import Annotated

import typer

from conceptx_hub.cli.options import Column, ModelOptions
from conceptx_hub.installation import require


def score_dataset(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT...", help="Files of comments, such as Parquet, JSON or CSV, or folders."),
    ],
    output: Annotated[Path, typer.Option(help="A folder for the rows and their results, as Parquet files.")],
    chosen: ModelOptions,
    address: Annotated[
        str | None, typer.Option(help="A Ray cluster: auto, or its head's HOST:PORT. Default: this machine.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Copies of the model. Default: one for each GPU, or else each CPU.")
    ] = None,
    column: Column = None,
) -> None:
    """Score many files on every core, or on a cluster. Run it again to resume, or to score new files."""
    if address:
        require("ray")

    from conceptx_hub.bulk.scoring import score_files

    score_files(inputs, output, address=address, workers=workers, column=column, **vars(chosen))
