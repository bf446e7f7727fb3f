"""The Audit tab: where the classifier goes wrong on a labelled file."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr

from conceptx_hub.app.engine import Engine
from conceptx_hub.app.serving import limits
from conceptx_hub.app.tabs.file_form import FileForm, chosen_column, guessed
from conceptx_hub.app.tabs.label_choices import chosen_labels, label_choices
from conceptx_hub.app.tabs.panel import Fields, Panel, Run
from conceptx_hub.app.tabs.widgets import fixed_html, render
from conceptx_hub.data.cells import text_only
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import label_column, read_corpus
from conceptx_hub.data.tables import Table, counted, open_table
from conceptx_hub.errors import ConceptXError

EXAMPLE = Path(__file__).parents[1] / "resources" / "example.csv"


def add_audit(engine: Engine, uploads: Collection[str]) -> None:
    fixed_html("intro", section="audit")
    form = FileForm(uploads, "audit", "audit_form", _label_lists)
    with form.add("Labelled file"), gr.Row(elem_classes="cx-examples"):
        example = gr.Button("Audit the example", size="sm", scale=0, min_width=0)
    Panel("audit", partial(_audit, engine, form)).run_with(example, example=True)


def _label_lists(table: Table) -> dict[str, Any]:
    return {
        "label": guessed(lambda: label_column(table)),
        "labels": [label_choices(table, column) for column in table.columns],
    }


def _audit(engine: Engine, form: FileForm, fields: Fields) -> Run:
    table = open_table(EXAMPLE, quiet=True) if fields.get("example") else form.table(fields)
    corpus = read_corpus(table) if fields.get("example") else _chosen_corpus(table, fields)
    audit = yield from engine.audit(corpus, table.name).follow()
    with TemporaryDirectory() as parent:
        audit.save(folder := Path(parent, "audit"))
        files = {path.name: path.read_bytes().decode() for path in folder.iterdir()}
    return render("audit", table=table, files=files)


def _chosen_corpus(table: Table, fields: Fields) -> Corpus:
    text, label = chosen_column(table, fields, "text"), chosen_column(table, fields, "label")
    if text == label:
        raise ConceptXError("Choose different columns for the text and the label.")
    rows = [
        {text: row[text], label: value}
        for row, value in zip(table.rows(), chosen_labels(table, label, fields.get("toxic[]")), strict=True)
    ]
    overlong = [at for at, row in enumerate(rows) if len(text_only(row[text])) > limits.MAX_TEXT_CHARACTERS]
    for at in overlong:
        rows[at][text] = None
    corpus = read_corpus(replace(table, rows=lambda: iter(rows)), column=text, label=label)
    if overlong:
        table.note(
            f"That includes {counted(len(overlong))} over the limit of {limits.MAX_TEXT_CHARACTERS:,} characters, "
            f"from data row {overlong[0] + 1:,} on."
        )
    return corpus
