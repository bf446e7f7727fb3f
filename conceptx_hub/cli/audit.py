"""`conceptx audit`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from conceptx_hub.cli.llm_options import PANEL, ApiUrl, ReasoningEffort, open_llm
from conceptx_hub.cli.options import AnyModel, Column, Data, Label, Split, Threshold, ToxicLabel, ToxicValues
from conceptx_hub.display import printable
from conceptx_hub.files import require_new_folder


class _FigureFormat(StrEnum):
    svg = "svg"
    pdf = "pdf"


def audit(
    data: Data,
    output: Annotated[Path, typer.Option(help="A new folder for the report, the mistakes and the word sets.")],
    model: AnyModel = None,
    threshold: Threshold = None,
    toxic_label: ToxicLabel = None,
    extra: Annotated[
        str | None, typer.Option(help="More texts, labelled or not, on which to fit a plain classifier's concepts.")
    ] = None,
    figures: Annotated[_FigureFormat | None, typer.Option(help="Also save each figure in this format.")] = None,
    split: Split = "validation",
    column: Column = None,
    label: Label = None,
    toxic_values: ToxicValues = None,
    lexicons: Annotated[
        Path | None, typer.Option(help="An edited lexicons.json, to use instead of finding sets.")
    ] = None,
    train: Annotated[str | None, typer.Option(help="Training data on which to measure word-concept alignment.")] = None,
    llm: Annotated[
        str | None, typer.Option(help="An LLM that finds and groups the words, as in the paper.", rich_help_panel=PANEL)
    ] = None,
    api_url: ApiUrl = None,
    reasoning_effort: ReasoningEffort = None,
) -> None:
    """Find the words and concepts behind a classifier's mistakes on labelled comments."""
    require_new_folder(output)

    from conceptx_hub.audit import audit_classifier

    result = audit_classifier(
        data,
        model=model,
        split=split,
        column=column,
        label=label,
        toxic_values=toxic_values,
        lexicons=lexicons,
        llm=open_llm(llm, api_url=api_url, reasoning_effort=reasoning_effort) if llm or api_url else None,
        train=train,
        threshold=threshold,
        toxic_label=toxic_label,
        extra=extra,
        progress=True,
    )
    result.save(output)
    if figures:
        result.save_figures(output / "figures", figures.value)
    print(printable("\n".join(result.findings)))
    typer.echo(f"Read the report at {output / 'report.html'}", err=True)
    if result.lexicons:
        typer.echo(f"To repair the model: {printable(result.repair_command)}", err=True)
