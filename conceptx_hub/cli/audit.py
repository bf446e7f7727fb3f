"""`conceptx audit`"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

from conceptx_hub.cli.llm_options import LlmOptions
from conceptx_hub.cli.options import AnyModel, Data, LabelOptions, Split, Threshold, ToxicLabel
from conceptx_hub.display import printable
from conceptx_hub.files import require_new_folder


@dataclass
class AuditOptions:
    model: AnyModel = None
    threshold: Threshold = None
    toxic_label: ToxicLabel = None
    extra: Annotated[
        str | None, typer.Option(help="More texts, labelled or not, on which to fit a plain classifier's concepts.")
    ] = None
    split: Split = "validation"
    group: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="A column of group names, or of membership from 0 to 1; may be repeated. "
            "Default: identity columns, or else identity terms.",
        ),
    ] = None
    lexicons: Annotated[Path | None, typer.Option(help="An edited lexicons.json, to use instead of finding sets.")] = (
        None
    )
    train: Annotated[str | None, typer.Option(help="Training data on which to measure word-concept alignment.")] = None


def audit(
    data: Data,
    output: Annotated[Path, typer.Option(help="A new folder for the report, the mistakes and the word sets.")],
    labels: LabelOptions,
    helper: LlmOptions,
    options: AuditOptions,
    figures: Annotated[Literal["svg", "pdf"] | None, typer.Option(help="Also save each figure in this format.")] = None,
) -> None:
    """Find the words and concepts behind a classifier's mistakes on labelled comments.

    With --llm, an LLM finds and groups the words, as in the paper.
    """
    require_new_folder(output)

    from conceptx_hub.audit import audit_classifier

    llm = helper.open() if helper.named else None
    result = audit_classifier(data, llm=llm, progress=True, **vars(options), **vars(labels))
    result.save(output)
    if figures:
        result.save_figures(output / "figures", figures)
    print(printable("\n".join(result.findings)))
    typer.echo(f"Read the report at {output / 'report.html'}", err=True)
    if result.learn_command:
        typer.echo(f"To teach the model these verdicts: {printable(result.learn_command)}", err=True)
    if result.repair_command:
        typer.echo(f"To repair the model: {printable(result.repair_command)}", err=True)
