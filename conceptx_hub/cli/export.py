"""`conceptx export`"""

from pathlib import Path
from typing import Annotated

import typer

from conceptx_hub.cli.options import Model
from conceptx_hub.files import require_new_folder


def export(
    output: Annotated[Path, typer.Option(help="A new folder for the export.")],
    model: Model = None,
    precision: Annotated[str, typer.Option(help="int8 (fast) or fp32 (equal to torch).")] = "int8",
) -> None:
    """Export a pair as one ONNX graph that scores and explains on a CPU, without torch."""
    require_new_folder(output)

    from conceptx_hub.modelling.export.graph import export_onnx
    from conceptx_hub.toxicity.locate import locate
    from conceptx_hub.toxicity.networks.pair import Pair

    export_onnx(Pair.load(locate(model)), output, precision=precision)
    typer.echo(f"Wrote the export to {output}. Use it with --model {output}", err=True)
