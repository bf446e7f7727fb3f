"""An upload, and beside it a form for choosing its columns from lists."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import gradio as gr

from conceptx_hub.app.serving.checks import optional_text
from conceptx_hub.app.serving.uploads import read_upload, uploaded_path
from conceptx_hub.app.tabs.panel import Fields, Panel
from conceptx_hub.app.tabs.widgets import render
from conceptx_hub.data.cells import cell_text
from conceptx_hub.data.formats.json_tables import SeveralListsError
from conceptx_hub.data.label_values import written
from conceptx_hub.data.nested import with_fields
from conceptx_hub.data.tables import Table
from conceptx_hub.errors import ConceptXError


@dataclass(frozen=True)
class FileForm:
    """`template` holds the form's own fields and its button, which runs the panel named `runs`.

    The visitor can say that the first row is data. With `nested`, the fields of objects are columns too.
    """

    uploads: Collection[str]
    runs: str
    template: str
    choices: Callable[[Table], dict[str, Any]] = lambda _: {}
    nested: bool = False

    def add(self, label: str) -> gr.Column:
        """Add both to the page, and return the upload's column."""
        with gr.Row():
            with gr.Column(scale=2) as column:
                upload = gr.File(label=label, height=160, elem_id=f"{self.runs}-upload", elem_classes="cx-upload")
            with gr.Column(scale=3, elem_classes="cx-file-form"):
                panel = Panel(f"{self.runs}-form", self._show, empty=render("no_file"), dependent=self.runs)
        panel.run_on([upload.change], file=upload)
        return column

    def table(self, fields: Fields) -> Table:
        """Read the file that a form was made for."""
        path = uploaded_path(fields.get("file"), self.uploads)
        named = optional_text("column's name", fields.get("named"))
        table = read_upload(path, named, no_header=fields.get("header") == "no")
        if not self.nested:
            return table
        rows = list((table := with_fields(table)).rows())
        return replace(table, rows=lambda: iter(rows))

    def _show(self, fields: Fields) -> str:
        if not fields.get("file"):
            return render("no_file")
        given = {name: fields.get(name) for name in ("file", "named", "header")}
        asking = {"given": given, "panel": f"{self.runs}-form"}
        try:
            table = self.table(fields)
        except SeveralListsError as error:
            return render("name_column", question=error.question, **asking)
        except ConceptXError as error:
            if self._reads_the_other_way(given):
                return render("first_row", problem=str(error), **asking)
            raise
        if table.may_lack_header and not given["header"]:
            return render("first_row", problem="", columns=table.columns, **asking)
        return render(
            self.template,
            table=table,
            **asking,
            samples=[next(_filled_cells(table, column), "") for column in table.columns],
            text=guessed(lambda: table.text_column(given["named"] or None)),
            **self.choices(table),
        )

    def _reads_the_other_way(self, given: Fields) -> bool:
        with suppress(ConceptXError):
            return bool(self.table(given | {"header": "yes" if given["header"] == "no" else "no"}))
        return False


def guessed(find: Callable[[], str]) -> str | None:
    """Return the column that the library would take, or None where it would ask."""
    with suppress(ConceptXError):
        return find()
    return None


def chosen_column(table: Table, fields: Fields, name: str) -> str:
    """Return the column whose position a list of the form gave."""
    for position, column in enumerate(table.columns):
        if fields.get(name) == str(position):
            return column
    raise ConceptXError(f"Choose the {name} column.")


def _filled_cells(table: Table, column: str) -> Iterator[str]:
    return filter(None, (cell_text(row[column]).strip() or written(row[column]) for row in table.rows()))
