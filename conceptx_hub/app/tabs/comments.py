"""The Comments tab: one comment's card; or a file's table, and the card of one row."""

from collections.abc import Collection
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr

from conceptx_hub.app.engine import Engine
from conceptx_hub.app.serving import limits
from conceptx_hub.app.serving.checks import checked_texts
from conceptx_hub.app.tabs.file_form import FileForm, chosen_column
from conceptx_hub.app.tabs.panel import Fields, Panel, Run
from conceptx_hub.app.tabs.widgets import fixed_html, render
from conceptx_hub.data.cells import cell_text
from conceptx_hub.data.opening import format_suffix
from conceptx_hub.data.tables import Table
from conceptx_hub.data.writers import spreadsheet_cell
from conceptx_hub.errors import ConceptXError
from conceptx_hub.toxicity.table_rows import ScoredFile, ScoredRow, give_results, scorable_texts
from conceptx_hub.toxicity.views import html_view, overruled, verdict_label

EXAMPLES = {
    "An insult": "Only an idiot would write an article this stupid.",
    "A threat": "Say that again and I will break your legs.",
    "Firm but civil": "I disagree with every word of this, and the figures do not support it.",
    "Swearing in delight": "Damn, that was a hell of a concert!",
    "Grim but harmless": "The hero kills the dragon in the last chapter.",
    "In Spanish": "No tienes ni idea de lo que hablas, pedazo de imbécil.",
}
_SHOWN_OF_UNSCORED = 300


def add_comments(engine: Engine, uploads: Collection[str]) -> None:
    first = EXAMPLES["An insult"]
    with gr.Row():
        with gr.Column(scale=2) as form:
            text = gr.Textbox(first, label="Comment", placeholder="Type or paste a comment", lines=3, max_lines=12)
            run = gr.Button("Explain the verdict", variant="primary")
        with gr.Column(scale=3):
            panel = Panel("comment", partial(_explain_comment, engine), first={"text": first})
    panel.run_on([run.click, text.submit], text=text)
    with form:
        panel.add_examples({label: {"text": example} for label, example in EXAMPLES.items()})

    fixed_html("intro", section="file")
    files = FileForm(uploads, "scores", "scores_form")
    files.add("File of comments")
    with gr.Row():
        with gr.Column(scale=6, min_width=420):
            Panel("scores", partial(_score_file, engine, files), dependent="row")
        with gr.Column(scale=5, elem_classes="cx-beside-table"):
            gr.Button("↑ Back to the table", size="md", elem_id="row-back")
            # A row is scored again from its text, so that the server need not keep anybody's file.
            Panel("row", partial(_explain_comment, engine))


def _explain_comment(engine: Engine, fields: Fields) -> Run:
    """Show a verdict. A comment from a table comes with its `row` and `sheet`."""
    text: Any = fields.get("text")
    texts = checked_texts(["" if text is None else text])
    [result] = yield from engine.score(texts, what_if=True, of_a_file=bool(fields.get("row"))).follow()
    # Every view comes with the result, so choosing a concept needs no server.
    view = partial(html_view, result, threshold=engine.reader_of(result).threshold)
    views = {concept or "verdict": view(concept) for concept in (None, *result.concepts)}
    return render("verdict", views=views, row=fields.get("row"), sheet=fields.get("sheet"))


def _score_file(engine: Engine, form: FileForm, fields: Fields) -> Run:
    table = form.table(fields)
    column = chosen_column(table, fields, "text")
    if (empty := sum(table.gaps())) > limits.MAX_ROWS:  # The download keeps them.
        raise ConceptXError(f"The file has {empty:,} empty rows, over the limit of {limits.MAX_ROWS:,}.")
    rows = [ScoredRow.of(row[column], limits.MAX_TEXT_CHARACTERS) for row in table.rows()]
    if not (texts := scorable_texts(rows)):
        raise ConceptXError(f"No row of the column {column[:80]!r} can be scored: the first {rows[0].problem}.")
    results = yield from engine.score(texts, brief=True).follow()
    give_results(rows, results)
    threshold = engine.explainer.threshold
    return render(
        "scores",
        table=table,
        column=column,
        results=results,
        foreign=sum("language" in result.warnings for result in results),
        threshold=threshold,
        rows=[place | _table_row(row, threshold) for place, row in zip(_places(table), rows, strict=True)],
        download=_download(table, rows, engine.explainer.concepts),
    )


def _places(table: Table) -> list[dict[str, Any]]:
    """Return where the visitor finds each row in their own file."""
    numbers = list(table.sheet_rows() if table.sheet_rows else range(1, table.length + 1))
    # Numbers start again only in joined sheets, whose first column names the sheet.
    joined = numbers != sorted(set(numbers))
    return [
        {"position": position, "row": number, "sheet": row[table.columns[0]] if joined else ""}
        for position, (number, row) in enumerate(zip(numbers, table.rows(), strict=True))
    ]


def _table_row(row: ScoredRow, threshold: float) -> dict[str, Any]:
    if not (result := row.result):
        text, problem = cell_text(row.cell), row.problem
        shown = text if len(text) <= _SHOWN_OF_UNSCORED else f"{text[:_SHOWN_OF_UNSCORED]}…"
        return {"verdict": "Not scored", "toxicity": None, "text": shown, "note": f"The text {problem}."}
    reason = result.reason.removeprefix("This comment ").removeprefix("was ")
    reason = reason[:1].upper() + reason[1:] if result.toxic or result.warnings or result.deciding_term else ""
    kinds = [result.main_concept, *(name for name, score in result.concepts.items() if score.present)]
    return {
        "verdict": verdict_label(result),
        "concept": ", ".join(dict.fromkeys(filter(None, kinds))).replace("_", " "),
        "toxicity": result.toxicity,
        "text": result.text,
        "note": f"{reason} {overruled(result, threshold)}".strip(),
    }


def _download(table: Table, rows: list[ScoredRow], concepts: list[str]) -> dict[str, Any]:
    # A lone column has no separator to go by.
    tabs = table.separator == "\t" or (len(table.columns) == 1 and format_suffix(table.name) == ".tsv")
    kind = "tsv" if tabs else "csv"
    with TemporaryDirectory() as folder:
        output = ScoredFile(Path(folder, f"results.{kind}"), table, concepts)
        scored = list(zip(table.rows(), map(output.values, rows), strict=True))
        output.write(scored)
        cells = chain(table.columns, *(chain(row.values(), values) for row, values in scored))
        guarded = any(spreadsheet_cell(cell) == f"'{cell_text(cell)}" for cell in cells)
        return {"kind": kind, "content": output.path.read_bytes().decode(), "guarded": guarded}
