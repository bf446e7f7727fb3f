"""The Audit tab: where the classifier goes wrong on a labelled file."""

from pathlib import Path
from typing import Any

import gradio as gr

from conceptx_hub.app.engine import Engine
from conceptx_hub.app.serving import limits
from conceptx_hub.app.serving.checks import optional_text
from conceptx_hub.app.serving.files import download, naming_fields, read_upload, uploaded_path
from conceptx_hub.app.tabs.widgets import Status, Updates, html, render
from conceptx_hub.data.labels import read_corpus
from conceptx_hub.files import write_json

EXAMPLE = Path(__file__).parents[1] / "resources" / "example.csv"


def add_audit(engine: Engine) -> None:
    html(render("intro", tab="audit", limits=limits))
    with gr.Row():
        upload = gr.File(label="Labelled file", height=170, scale=3, elem_id="audit-upload")
        with gr.Column(scale=2):
            column = gr.Textbox(label="Text column", placeholder="Only if its name is unusual", max_lines=1)
            label = gr.Textbox(label="Label column", placeholder="Only if its name is unusual", max_lines=1)
            toxic = gr.Textbox(label="Toxic values", placeholder="Only for labels such as: removed,banned", max_lines=1)
    with gr.Row():
        run = gr.Button("Audit the file", variant="primary")
        example = gr.Button("Audit the example")
    status = Status("audit")
    with gr.Row():
        page = gr.DownloadButton("Download the report (HTML)", visible=False)
        figures = gr.DownloadButton("Download the figures (JSON)", visible=False)
    view = html(elem_id="audit-result")

    def audit_path(path: Path, text_column: str | None, label_column: str | None, toxic_values: str | None) -> Updates:
        with naming_fields():
            table, _ = read_upload(path, text_column)
            corpus = read_corpus(table, column=text_column, label=label_column, toxic_values=toxic_values)
        audit = yield from status.follow(engine.audit(corpus, path.name))
        report = audit.to_html()
        yield status.done(" ".join(table.notes)) | {
            view: render("report", report=report),
            page: download(page, "conceptx-audit.html", lambda to: to.write_text(report, "utf-8")),
            figures: download(figures, "conceptx-audit.json", lambda to: write_json(to, audit.to_dict())),
        }

    def audit_file(file: Any, text_column: Any, label_column: Any, toxic_values: Any) -> Updates:
        columns = optional_text("text column", text_column), optional_text("label column", label_column)
        yield from audit_path(uploaded_path(file), *columns, optional_text("toxic values", toxic_values))

    def audit_example() -> Updates:
        yield from audit_path(EXAMPLE, None, None, None)

    status.listen([run.click], audit_file, [upload, column, label, toxic], [view, page, figures])
    status.listen([example.click], audit_example, [], [view, page, figures])
