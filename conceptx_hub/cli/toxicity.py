"""`conceptx toxicity`"""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from conceptx_hub import __version__
from conceptx_hub.cli.options import AsJson, Column, Model, PolicyFile, Threshold
from conceptx_hub.errors import ConceptXError

if TYPE_CHECKING:
    from conceptx_hub.toxicity.file_scoring import TableScorer, Tally


def _print_json(record: dict[str, Any]) -> None:
    from conceptx_hub.data.writers import json_line

    print(json_line(record, ensure_ascii=True))


def _print_while_read(record: dict[str, Any]) -> None:
    """Print a record. If the reader has gone, the output file is still wanted, so the run goes on."""
    try:
        _print_json(record)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _print_all(scorer: "TableScorer", *, as_json: bool) -> "Tally":
    from rich.console import Console

    from conceptx_hub.toxicity.file_scoring import Tally
    from conceptx_hub.toxicity.tables import json_record, status

    console, tally = Console(), Tally()
    for chunk in scorer.chunks():
        for cell, result in chunk:
            tally.add(*((result.toxic, result.warnings) if result else (None, None)))
            if as_json:
                _print_json(json_record(cell, result))
            else:
                console.print(result or f"Row {tally.rows}: {status(cell)}.")
                console.print()
        sys.stdout.flush()  # A reader that has gone, such as `head`, ends the run here and not noisily at exit.
    return tally


def toxicity(
    texts: Annotated[list[str] | None, typer.Argument(help="Comments to score.", show_default=False)] = None,
    file: Annotated[Path | None, typer.Option(help="A CSV, TSV, Excel, JSON, Parquet or text file to score.")] = None,
    column: Column = None,
    model: Model = None,
    threshold: Threshold = None,
    policy: PolicyFile = None,
    method: Annotated[str, typer.Option(help="How `gradient` is found: independent, joint or cav.")] = "independent",
    what_if: Annotated[
        bool, typer.Option("--what-if", help="Score each comment again without the words that its reason quotes.")
    ] = False,
    as_json: AsJson = False,
    output: Annotated[
        Path | None,
        typer.Option(help="Write rows and results as .csv, .tsv, .jsonl or .parquet. A killed run resumes."),
    ] = None,
) -> None:
    """Score comments, and show the concepts and words behind each verdict."""
    from conceptx_hub.data.tables import Table, counted, is_table_name, open_table
    from conceptx_hub.data.writers import check_writable
    from conceptx_hub.toxicity.explainer import ToxicityExplainer, check_method
    from conceptx_hub.toxicity.file_scoring import TableScorer
    from conceptx_hub.toxicity.text.limits import check_texts

    if bool(texts) == bool(file):
        raise ConceptXError("Give either comments or --file.")
    check_method(method)
    if output:
        check_writable(output)
        if file and output.resolve() == file.resolve():
            raise ConceptXError("--output names the file being read; give it another name.")
    if file:
        table = open_table(file, column=column)
    else:
        given = texts or []
        check_texts(given)
        table = Table("the arguments", ["text"], len(given), lambda: ({"text": text} for text in given))
        if len(given) == 1 and is_table_name(given[0]) and os.path.isfile(given[0]):  # noqa: PTH113  It never raises.
            raise ConceptXError(f"'{given[0]}' is a file. To score what it holds, put --file before it.")
    text_column = table.text_column(column) if file else "text"
    explainer = ToxicityExplainer.from_pretrained(model, threshold=threshold, policy=policy)
    scorer = TableScorer(
        explainer, table, text_column, method, progress=bool(file), release=__version__, what_if=what_if
    )
    if output:
        tally = scorer.write(output, _print_while_read if as_json else None)
    else:
        tally = _print_all(scorer, as_json=as_json)
    if file:
        typer.echo(tally, err=True)
    if output:
        typer.echo(f"Wrote {counted(table.length)} to {output}", err=True)
