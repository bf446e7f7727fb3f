"""The Comments tab: one comment, or a file of them."""

from pathlib import Path
from typing import Any

import gradio as gr

from conceptx_hub.app.engine import Engine
from conceptx_hub.app.serving import limits
from conceptx_hub.app.serving.checks import checked_texts, optional_text
from conceptx_hub.app.serving.files import download, naming_fields, read_upload, uploaded_path
from conceptx_hub.app.tabs.widgets import Status, Updates, examples, html, render
from conceptx_hub.errors import ConceptXError
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.tables import write_scored
from conceptx_hub.toxicity.views import html_view, verdict_label

EXAMPLES = {
    "An insult": "Only an idiot would write an article this stupid.",
    "A threat": "Say that again and I will break your legs.",
    "Firm but civil": "I disagree with every word of this, and the figures do not support it.",
    "Swearing in delight": "Damn, that was a hell of a concert!",
    "Grim but harmless": "The hero kills the dragon in the last chapter.",
}
_COLUMNS = ["Row", "Verdict", "Toxicity", "Comment", "Main concept", "Reason"]
# Every view comes with the result, so choosing a concept needs no server and no GPU.
_CHOOSE_VIEW = """element.addEventListener("change", ({ target }) => {
    for (const view of element.querySelectorAll("[data-view]")) view.hidden = view.dataset.view !== target.value;
});"""


def add_comments(engine: Engine) -> None:
    _one_comment(engine)
    _file_of_comments(engine)


def _one_comment(engine: Engine) -> None:
    with gr.Row():
        with gr.Column(scale=2):
            comment = gr.Textbox(label="Comment", placeholder="Type or paste a comment", lines=4, max_lines=12)
            run = gr.Button("Explain the verdict", variant="primary")
            status = Status("comment")
            example = examples([[text] for text in EXAMPLES.values()], [comment], list(EXAMPLES))
        with gr.Column(scale=3):
            view = html(render("empty", tab="comments"), script=_CHOOSE_VIEW, elem_id="comment-result")

    def explain_comment(text: Any) -> Updates:
        [result] = yield from status.follow(engine.score(checked_texts(["" if text is None else text])))
        yield status.done() | {view: _verdict(result, "comment")}

    status.listen([run.click, comment.submit, example], explain_comment, [comment], [view])


def _file_of_comments(engine: Engine) -> None:
    html(render("intro", tab="file", limits=limits))
    with gr.Row():
        upload = gr.File(label="File of comments", height=140, scale=3, elem_id="comments-upload")
        with gr.Column(scale=2):
            column = gr.Textbox(label="Text column", placeholder="Only if its name is unusual", max_lines=1)
            run = gr.Button("Score the file", variant="primary")
    status = Status("file")
    table = gr.Dataframe(
        headers=_COLUMNS,
        datatype=["number", "str", "number", "str", "str", "str"],
        column_widths=["70px", "110px", "100px", "330px", "140px", "360px"],
        type="array",
        interactive=False,
        latex_delimiters=[],
        max_height=380,
        buttons=[],
        visible=False,
        elem_id="file-table",
    )
    results = gr.DownloadButton("Download the results (CSV)", visible=False)
    row_status = Status("row")
    view = html(script=_CHOOSE_VIEW, elem_id="row-result")

    def score_file(file: Any, chosen: Any) -> Updates:
        with naming_fields():
            source, texts = read_upload(uploaded_path(file), optional_text("text column", chosen))
        scored = iter((yield from status.follow(engine.score([text for text in texts if text.strip()], brief=True))))
        found = [next(scored) if text.strip() else None for text in texts]

        def write(path: Path) -> None:
            write_scored(path, source, zip(source.rows(), texts, found, strict=True), engine.explainer.concepts)

        rows = [_table_row(number, result) for number, result in enumerate(found, 1)]
        yield status.done(" ".join([*source.notes, _summary(found)])) | {
            table: gr.update(value=rows, visible=True),
            results: download(results, "conceptx-results.csv", write),
            view: "",
        }

    def explain_row(picked: gr.EventData) -> Updates:
        # Scored again from the row itself, so that the server need not keep anybody's file.
        row = picked._data.get("row_value") if isinstance(picked._data, dict) else None
        if not isinstance(row, list) or len(row) != len(_COLUMNS):
            raise ConceptXError("Pick a row of the table.")
        [result] = yield from row_status.follow(engine.score(checked_texts([row[_COLUMNS.index("Comment")]])))
        yield row_status.done() | {view: _verdict(result, "row")}

    status.listen([run.click], score_file, [upload, column], [table, results, view])
    row_status.listen([table.select], explain_row, [], [view])


def _verdict(result: ToxicityResult, name: str) -> str:
    views = [(concept or "verdict", html_view(result, concept)) for concept in (None, *result.concepts)]
    return render("verdict", views=views, name=name)


def _table_row(number: int, result: ToxicityResult | None) -> list[Any]:
    if result is None:
        return [number, "Not scored", None, "", "", ""]
    concept = (result.main_concept or "").replace("_", " ")
    reason = (
        result.reason.removeprefix("This comment ").removeprefix("was ")
        if result.toxic or result.warnings or result.deciding_term
        else ""
    )
    return [number, verdict_label(result, sign=True), round(result.toxicity, 3), result.text, concept, reason]


def _summary(found: list[ToxicityResult | None]) -> str:
    scored = [result for result in found if result]
    blank = f" Blank rows, not scored: {len(found) - len(scored):,}." if len(scored) < len(found) else ""
    toxic = sum(result.toxic for result in scored)
    foreign = sum("language" in result.warnings for result in scored)
    unread = f" Not in English, so not checked reliably: {foreign:,}." if foreign else ""
    hint = "Pick a row to see why. Each column has a menu for sorting."
    return f"Flagged {toxic:,} of {len(scored):,}.{blank}{unread} {hint}"
