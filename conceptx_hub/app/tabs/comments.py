"""The top of the Comments tab: one comment."""

from functools import partial
from typing import Any

import gradio as gr

from conceptx_hub.app.engine import Engine
from conceptx_hub.app.serving.checks import checked_texts
from conceptx_hub.app.tabs.panel import Fields, Panel, Run
from conceptx_hub.app.tabs.widgets import render
from conceptx_hub.toxicity.views import html_view

EXAMPLES = {
    "An insult": "Only an idiot would write an article this stupid.",
    "A threat": "Say that again and I will break your legs.",
    "Firm but civil": "I disagree with every word of this, and the figures do not support it.",
    "Swearing in delight": "Damn, that was a hell of a concert!",
    "Grim but harmless": "The hero kills the dragon in the last chapter.",
    "In Spanish": "No tienes ni idea de lo que hablas, pedazo de imbécil.",
}


def add_comments(engine: Engine) -> None:
    first = EXAMPLES["An insult"]
    with gr.Row():
        with gr.Column(scale=2) as form:
            text = gr.Textbox(first, label="Comment", placeholder="Type or paste a comment", lines=3, max_lines=12)
            run = gr.Button("Explain the verdict", variant="primary")
        with gr.Column(scale=3):
            panel = Panel("comment", partial(explain_comment, engine), first={"text": first})
    panel.run_on([run.click, text.submit], text=text)
    with form:
        panel.add_examples({label: {"text": example} for label, example in EXAMPLES.items()})


def explain_comment(engine: Engine, fields: Fields) -> Run:
    """Show a verdict. A comment from a table comes with its `row` and `sheet`."""
    text: Any = fields.get("text")
    texts = checked_texts(["" if text is None else text])
    [result] = yield from engine.score(texts, what_if=True, of_a_file=bool(fields.get("row"))).follow()
    # Every view comes with the result, so choosing a concept needs no server.
    view = partial(html_view, result, threshold=engine.reader_of(result).threshold)
    views = {concept or "verdict": view(concept) for concept in (None, *result.concepts)}
    return render("verdict", views=views, row=fields.get("row"), sheet=fields.get("sheet"))
