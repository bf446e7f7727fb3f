"""`conceptx export`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from conceptx_hub.files import require_new_folder


def export(
    output: Annotated[Path, typer.Option(help="A new folder for the export.")],
    model: Annotated[str, typer.Option(help="starter, small, multilingual, or a pair's folder or Hub id.")] = "starter",
    precision: Annotated[Literal["int8", "fp32"], typer.Option(help="int8 is fast, and fp32 equals torch.")] = "int8",
    vocabulary: Annotated[
        int | None, typer.Option(min=1, help="Keep so many tokens: those that the pair's languages use most.")
    ] = None,
    group: Annotated[int, typer.Option(min=1, max=4, help="Embedding numbers to a byte. More is smaller.")] = 1,
) -> None:
    """Export a pair as one ONNX graph that scores and explains on a CPU, without torch."""
    require_new_folder(output)

    from conceptx_hub.modelling.export.graph import export_onnx
    from conceptx_hub.toxicity.locate import locate
    from conceptx_hub.toxicity.networks.pair import Pair

    pair = Pair.load(locate(model), as_it_is=True)
    export_onnx(pair, output, precision=precision, vocabulary=vocabulary, group=group)
    typer.echo(f"Wrote the export to {output}. Use it with --model {output}", err=True)
