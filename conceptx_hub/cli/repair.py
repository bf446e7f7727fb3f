"""`conceptx repair`"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from conceptx_hub.cli.llm_options import LlmOptions
from conceptx_hub.cli.options import Hate, LabelOptions, Seed
from conceptx_hub.files import require_new_folder


@dataclass
class RepairOptions:
    model: Annotated[str | None, typer.Option(help="The model that was audited. Default: the starter pair.")] = None
    pool: Annotated[list[str] | None, typer.Option(help="More labelled rows in which to find sentences.")] = None
    test: Annotated[list[str] | None, typer.Option(help="More labelled rows on which to compare the arms.")] = None
    hate: Hate = None
    sentences: Annotated[int, typer.Option(min=1, help="The most counter-examples of each class to add.")] = 1000
    rows: Annotated[int, typer.Option(min=1, help="Training rows to mix with the added sentences.")] = 1500
    folds: Annotated[int | None, typer.Option(min=2, help="Also cross-validate; the paper uses 5 folds.")] = None
    seed: Seed = 0


def repair(
    audit: Annotated[Path, typer.Argument(help="The folder that `conceptx audit` wrote.")],
    train: Annotated[str, typer.Option(help="Labelled training data: a file, folder or Hub dataset.")],
    output: Annotated[Path, typer.Option(help="A new folder for the repaired pair and the comparison.")],
    labels: LabelOptions,
    helper: LlmOptions,
    options: RepairOptions,
) -> None:
    """Retrain a pair around an audit's words, beside controls. Run it again to resume after an interruption.

    With --llm, an LLM writes more sentences.
    """
    require_new_folder(output)

    from conceptx_hub.adapting.repair.inputs import plan_repair
    from conceptx_hub.adapting.repair.repairing import repair_pair
    from conceptx_hub.cli.figures import print_comparison

    pair, plan = plan_repair(audit, train, helper.open if helper.named else None, **vars(options), **vars(labels))
    if report := repair_pair(pair, plan, output):
        print_comparison(report)
        typer.echo(f"Wrote the repaired pair and repair.json to {output}. Use it with --model {output}", err=True)
