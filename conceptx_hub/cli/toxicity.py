"""`conceptx toxicity`"""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from conceptx_hub.checks import check_texts
from conceptx_hub.cli.options import AsJson, Column, ModelOptions, NoHeader, print_json
from conceptx_hub.errors import ConceptXError


def _print_while_read(record: dict[str, Any]) -> None:
    """Print a record. If the reader has gone, the output file is still wanted, so the run goes on."""
    try:
        print_json(record)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def toxicity(
    chosen: ModelOptions,
    texts: Annotated[list[str] | None, typer.Argument(help="Comments to score.", show_default=False)] = None,
    file: Annotated[Path | None, typer.Option(help="A CSV, TSV, Excel, JSON, Parquet or text file to score.")] = None,
    column: Column = None,
    no_header: NoHeader = False,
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
    from conceptx_hub.data.opening import is_table_name, open_table
    from conceptx_hub.data.tables import Table
    from conceptx_hub.data.writers import check_writable
    from conceptx_hub.display import counted
    from conceptx_hub.toxicity.explainer import ToxicityExplainer, check_method
    from conceptx_hub.toxicity.file_scoring import TableScorer

    if bool(texts) == bool(file):
        raise ConceptXError("Give either comments or --file.")
    check_method(method)
    if output:
        check_writable(output)
        if file and output.resolve() == file.resolve():
            raise ConceptXError("--output names the file being read; give it another name.")
    if file:
        table = open_table(file, column=column, no_header=no_header)
    else:
        given = texts or []
        check_texts(given)
        table = Table("the arguments", ["text"], len(given), lambda: ({"text": text} for text in given))
        if len(given) == 1 and is_table_name(given[0]) and os.path.isfile(given[0]):  # noqa: PTH113  It never raises.
            raise ConceptXError(f"'{given[0]}' is a file. To score what it holds, put --file before it.")
    text_column = table.text_column(column) if file else "text"
    explainer = ToxicityExplainer.from_pretrained(**vars(chosen))
    scorer = TableScorer(explainer, table, text_column, method, progress=bool(file), what_if=what_if)
    if output:
        tally = scorer.write(output, _print_while_read if as_json else None)
    elif as_json:
        tally = scorer.show_all(lambda _, row: print_json(row.to_dict()))
    else:
        tally = scorer.show_all(lambda number, row: Console().print(row.result or f"Row {number}: {row.status}.\n", ""))
    if file:
        typer.echo(tally, err=True)
    if output:
        typer.echo(f"Wrote {counted(table.length)} to {output}", err=True)
