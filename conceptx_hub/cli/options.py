"""Options that several toxicity commands share."""

from pathlib import Path
from typing import Annotated

import typer

Data = Annotated[
    str, typer.Argument(help="A labelled file, a folder of train, validation and test files, or a Hub dataset.")
]
Model = Annotated[
    str | None,
    typer.Option("--model", help="small, or a pair or ONNX export: a folder or Hub id. Default: the starter pair."),
]
AnyModel = Annotated[
    str | None,
    typer.Option("--model", help="A pair, or any transformers classifier: a folder or Hub id. Default: the starter."),
]
ToxicLabel = Annotated[
    str | None, typer.Option("--toxic-label", help="The class to explain, for a plain transformers classifier.")
]
Threshold = Annotated[
    float | None, typer.Option("--threshold", help="Flag from this toxicity, 0 to 1, and not by the model's own rule.")
]
PolicyFile = Annotated[
    Path | None, typer.Option("--policy", help="Your own thresholds and terms, as `conceptx calibrate` writes them.")
]
Column = Annotated[str | None, typer.Option("--column", help="The text column, if its name is unusual.")]
Label = Annotated[str | None, typer.Option("--label", help="The toxicity label's column, if its name is unusual.")]
ToxicValues = Annotated[
    list[str] | None,
    typer.Option(
        "--toxic-values",
        metavar="A,B",
        help="The labels that mean toxic, such as remove,ban. Every other label then means harmless.",
    ),
]
Split = Annotated[str, typer.Option("--split", help="For a folder or Hub dataset: train, validation or test.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
Seed = Annotated[int, typer.Option("--seed", min=0, max=2**31)]
Hate = Annotated[
    str | None, typer.Option("--hate", help="Labelled hate speech for the behaviour suite, such as HateXplain's.")
]
