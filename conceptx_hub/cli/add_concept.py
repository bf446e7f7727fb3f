"""`conceptx add-concept`"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from conceptx_hub.cli.options import AnyModel, AsJson, Column, Cutoff, ToxicLabel, Unrated
from conceptx_hub.display import printable
from conceptx_hub.files import require_new_folder


@dataclass
class ConceptOptions:
    counter_examples: Annotated[str | None, typer.Option(help="A file of comments that do not hold it.")] = None
    model: AnyModel = None
    toxic_label: ToxicLabel = None
    column: Column = None
    label: Annotated[str | None, typer.Option(help="A column with 1 for examples and 0 for others.")] = None
    toxic_values: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The labels that mark an example, if they are not 1.")
    ] = None
    cutoff: Cutoff = None
    unrated: Unrated = None


def add_concept(
    name: Annotated[str, typer.Argument(help="The concept in a plain word or two, such as religion.")],
    examples: Annotated[str, typer.Option(help="A file of a few dozen comments that hold the concept.")],
    output: Annotated[Path, typer.Option(help="A new folder for the pair with the concept.")],
    options: ConceptOptions,
    as_json: AsJson = False,
) -> None:
    """Teach a model a concept of your own, and learn whether its verdict leans on that concept."""
    require_new_folder(output)

    from conceptx_hub.audit.own_concept import adding

    report = adding.add_concept(name, examples, output, progress=True, **vars(options))
    print(json.dumps(report) if as_json else printable("\n".join(report["findings"])))
    typer.echo(f"Wrote the pair and concept.json to {output}. Use it with --model {output}", err=True)
