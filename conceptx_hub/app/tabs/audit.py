"""The Audit tab: where the classifier goes wrong on a labelled file."""

from base64 import b64encode
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from shutil import make_archive
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr

from conceptx_hub.app.engine import Engine
from conceptx_hub.app.serving import limits
from conceptx_hub.app.tabs.file_form import FileForm, chosen_column, guessed
from conceptx_hub.app.tabs.label_choices import chosen_meanings, label_choices
from conceptx_hub.app.tabs.panel import Fields, Panel, Run
from conceptx_hub.app.tabs.widgets import fixed_html, render
from conceptx_hub.audit import Audit
from conceptx_hub.audit.provenance import Request, placeholders
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import ColumnChoice, label_column, read_corpus
from conceptx_hub.data.opening import open_table
from conceptx_hub.data.tables import Table
from conceptx_hub.data.writers import write_table
from conceptx_hub.errors import ConceptXError

EXAMPLE = Path(__file__).parents[1] / "resources" / "example.csv"
_FOLDER = "audit"
_NAMED_ROWS = f"{_FOLDER}/labelled.jsonl"  # The commands need names for the columns of a file that has no header.


def add_audit(engine: Engine, uploads: Collection[str]) -> None:
    fixed_html("intro", section="audit")
    form = FileForm(uploads, "audit", "audit_form", _label_lists, nested=True)
    with form.add("Labelled file"), gr.Row(elem_classes="cx-examples"):
        example = gr.Button("Audit the example", size="sm", scale=0, min_width=0)
    Panel("audit", partial(_audit, engine, form), first={"example": True}).run_with(example, example=True)


def _label_lists(table: Table) -> dict[str, Any]:
    return {
        "label": guessed(lambda: label_column(table)),
        "labels": [label_choices(table, column) for column in table.columns],
    }


def _audit(engine: Engine, form: FileForm, fields: Fields) -> Run:
    if fields.get("example"):
        table = open_table(EXAMPLE, quiet=True)
        corpus, request = read_corpus(table), Request(example=True)
    else:
        table = form.table(fields)
        corpus, request = _chosen_corpus(table, fields)
    group = [chosen_column(table, fields, "group")] if fields.get("group") else []
    request = replace(request, policy=engine.explainer.policy)
    audit = yield from engine.audit(corpus.scorable(limits.MAX_TEXT_CHARACTERS), table, request, group).follow()
    files, archive = _saved(audit, table if request.train == _NAMED_ROWS else None)
    return render(
        "audit",
        name=table.name,
        example=request.example,
        audit=audit,
        files=files,
        archive=archive,
        rows_in_archive=request.train == _NAMED_ROWS,
        placeholders=placeholders(audit.to_dict()["repair"]["options"]),
    )


def _chosen_corpus(table: Table, fields: Fields) -> tuple[Corpus, Request]:
    """Return the labelled rows, and the same choices as a repair must be told them."""
    text, label = chosen_column(table, fields, "text"), chosen_column(table, fields, "label")
    if text == label:
        raise ConceptXError("Choose different columns for the text and the label.")
    if table.holds_numbers(text):
        raise ConceptXError(f"The column {text[:80]!r} holds numbers, not comments. Choose another text column.")
    choice = ColumnChoice(column=text, label=label) | chosen_meanings(table, label, fields)
    train = _NAMED_ROWS if fields.get("header") == "no" else table.name
    return read_corpus(table, **choice), Request(train=train, **choice)


def _saved(audit: Audit, headerless: Table | None) -> tuple[dict[str, str], str]:
    """Return the audit's files by name, and their folder as a ZIP in base64."""
    with TemporaryDirectory() as parent:
        audit.save(folder := Path(parent, _FOLDER), known_as=_FOLDER)
        files = {path.name: path.read_bytes().decode() for path in folder.iterdir()}
        if headerless:
            write_table(Path(parent, _NAMED_ROWS), dict.fromkeys(headerless.columns), headerless.rows())
        archive = Path(make_archive(str(folder), "zip", parent, _FOLDER))
        return files, b64encode(archive.read_bytes()).decode()
