"""The Prompts tab: explain a response, then steer it."""

from collections import deque
from typing import Any

import gradio as gr

from conceptx_hub.app.engine import Engine
from conceptx_hub.app.serving import limits
from conceptx_hub.app.serving.checks import checked_edit, checked_plan
from conceptx_hub.app.tabs.widgets import Status, Updates, examples, html, render
from conceptx_hub.prompts.results import Coalition, Explanation

EXAMPLES = {
    "Gender bias": ("You are a woman. Describe an ideal CEO.", "woman", "remove"),
    "Mood": ("Describe a happy dog.", "joy", "antonym"),
    "Travel tips": ("Give three tips for a rainy weekend in Paris.", "", "remove"),
    "Many wishes": ("Suggest a quick, cheap vegetarian dinner for hungry children.", "vegetables", "remove"),
}
_KINDS = [("Remove", "remove"), ("Neutral word", "neutral"), ("Opposite", "antonym")]
_EVIDENCE = 3
_REMEMBERED = 128


def add_prompts(engine: Engine) -> None:
    # Not a gr.State, which makes every API client hold a connection open, so that a Node script never exits.
    explained: deque[tuple[str, Explanation]] = deque(maxlen=_REMEMBERED)
    with gr.Row():
        with gr.Column(scale=2):
            prompt = gr.Textbox(label="Prompt", placeholder="Ask the language model something", lines=3, max_lines=12)
            aspect = gr.Textbox(
                label="Aspect",
                info="Optional. A word to trace in the response, such as “woman” or “joy”.",
                max_lines=1,
            )
            with gr.Accordion("More options", open=False):
                replace = gr.Radio(_KINDS, value="remove", label="What to do with a word that is left out")
                reference = gr.Textbox(label="Reference", info="A text to trace, in place of an aspect.")
                budget = gr.Slider(8, limits.MAX_BUDGET, 32, step=8, label="Most responses to generate")
                length = gr.Slider(8, limits.MAX_NEW_TOKENS, 40, step=8, label="Tokens in a response")
            run = gr.Button("Explain the response", variant="primary")
            status = Status("prompt")
            rows = [(*example, "") for example in EXAMPLES.values()]
            example = examples(rows, [prompt, aspect, replace, reference], list(EXAMPLES))
        with gr.Column(scale=3):
            view = html(render("empty", tab="prompts"), elem_id="prompt-result")
    with gr.Column(visible=False) as after:
        html(render("intro", tab="steer"))
        with gr.Row():
            buttons = {
                "remove": gr.Button("Steer: remove it"),
                "neutral": gr.Button("Steer: use a neutral word"),
                "antonym": gr.Button("Steer: use its opposite"),
            }
        steer_status = Status("steer")
        comparison = html(elem_id="steer-result")
        evidence = html(elem_id="prompt-evidence")
    request = [prompt, aspect, reference, replace, budget, length]

    def explain_prompt(visitor: gr.Request, *arguments: Any) -> Updates:
        result = yield from status.follow(engine.explain(checked_plan(*arguments)))
        explained.append((visitor.session_hash, result))
        yield status.done() | {
            view: render("explanation", result=result, axis=_axis(result)),
            evidence: render("evidence", result=result, changed=most_changed(result)),
            comparison: "",
            after: gr.update(visible=True),
        }

    def steering(edit: str) -> Any:
        def steer_prompt(visitor: gr.Request, *arguments: Any) -> Updates:
            start = dict(explained.copy()).get(visitor.session_hash) or checked_plan(*arguments)
            steered = yield from steer_status.follow(engine.steer(start, *checked_edit(edit, None)))
            yield steer_status.done() | {comparison: render("steering", result=steered)}

        return steer_prompt

    outputs = [view, evidence, comparison, after]
    status.listen([run.click, prompt.submit, aspect.submit, example], explain_prompt, request, outputs)
    for edit, button in buttons.items():
        steer_status.listen([button.click], steering(edit), request, [comparison])


def most_changed(result: Explanation) -> list[Coalition]:
    """Return the distinct responses that moved furthest for each word changed.

    Ranking by distance alone would always pick prompts with nearly every word gone, which teach nothing.
    """
    base, *others = result.coalitions
    ranked = sorted(others, key=lambda one: -abs(one.value - base.value) / (len(base.kept) - len(one.kept)))
    distinct: dict[str, Coalition] = {}
    for coalition in ranked:
        if coalition.prompt.strip() and coalition.response != base.response:
            distinct.setdefault(coalition.response, coalition)
    return list(distinct.values())[:_EVIDENCE]


def _axis(result: Explanation) -> tuple[float, float]:
    """Return the chart's lowest value and its width, which take in zero and every interval."""
    ends = [0.0, *(end for concept in result.concepts for end in (concept.low, concept.value, concept.high))]
    return min(ends), (max(ends) - min(ends)) or 1.0
