"""`conceptx toxicity`"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conceptx_hub.cli.options import AsJson, Column, Model
from conceptx_hub.errors import ConceptXError

if TYPE_CHECKING:
    from conceptx_hub.toxicity.tables import ScoredRow


def _printed(scored: Iterable["ScoredRow"], *, as_json: bool) -> Iterator["ScoredRow"]:
    from rich.console import Console

    from conceptx_hub.toxicity.tables import json_record, status

    console = Console()
    for number, (row, text, result) in enumerate(scored, 1):
        if as_json:
            print(json.dumps(json_record(text, result)))
        else:
            console.print(result or f"Row {number}: {status(text)}.")
            console.print()
        yield row, text, result


def toxicity(
    texts: Annotated[list[str] | None, typer.Argument(help="Comments to score.", show_default=False)] = None,
    file: Annotated[Path | None, typer.Option(help="A .csv, .tsv, .jsonl, .parquet or .txt file to score.")] = None,
    column: Column = None,
    model: Model = None,
    method: Annotated[str, typer.Option(help="How `gradient` is found: independent, joint or cav.")] = "independent",
    as_json: AsJson = False,
    output: Annotated[
        Path | None, typer.Option(help="Write rows and results as .csv, .tsv, .jsonl or .parquet.")
    ] = None,
) -> None:
    """Score comments, and show the concepts and words behind each verdict."""
    from conceptx_hub.data.tables import Table, open_table
    from conceptx_hub.data.writers import check_writable
    from conceptx_hub.toxicity.explainer import ToxicityExplainer, check_method
    from conceptx_hub.toxicity.scoring.texts import check_texts
    from conceptx_hub.toxicity.tables import score_rows, write_scored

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
    text_column = table.text_column(column)
    explainer = ToxicityExplainer.from_pretrained(model)
    scored = score_rows(explainer, table, text_column, method=method, progress=bool(file))
    if as_json or not output:
        scored = _printed(scored, as_json=as_json)
    if output:
        write_scored(output, table, scored, explainer.concepts)
        typer.echo(f"Wrote {table.length} rows to {output}", err=True)
    else:
        for _ in scored:
            pass
