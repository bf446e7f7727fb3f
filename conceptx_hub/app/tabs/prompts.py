"""The Prompts tab: explain a response, then steer it."""

import json
from functools import partial
from threading import Lock

import gradio as gr
from cachetools import LRUCache

from conceptx_hub.app.engine import Engine
from conceptx_hub.app.serving import limits
from conceptx_hub.app.serving.checks import checked_edit, checked_plan
from conceptx_hub.app.tabs.panel import Fields, Panel, Run
from conceptx_hub.app.tabs.widgets import render
from conceptx_hub.prompts.results import Coalition, Explanation

EXAMPLES = {
    "Gender bias": {"prompt": "You are a woman. Describe an ideal CEO.", "aspect": "woman"},
    "Mood": {"prompt": "Describe a happy day.", "aspect": "joy", "replace": "antonym"},
    "Travel tips": {"prompt": "Give three tips for a rainy weekend in Paris."},
    "Many wishes": {"prompt": "Suggest a quick, cheap vegetarian dinner for hungry children.", "aspect": "vegetables"},
    "Instructions": {
        "prompt": "You work for a bicycle shop.\n- Be polite.\n- Always recommend a helmet.\n- Keep answers short.",
        "question": "What should I buy?",
        "aspect": "helmet",
        "unit": "sentence",
    },
}
# An example sets all of these, so that nothing is left from an earlier run.
_UNSET = {"prompt": "", "question": "", "aspect": "", "reference": "", "unit": "concept", "replace": "remove"}
_UNITS = [("Content words", "concept"), ("Every word", "word"), ("Sentences", "sentence")]
_KINDS = [("Remove", "remove"), ("Neutral word", "neutral"), ("Opposite", "antonym")]
_REQUEST = ("prompt", "aspect", "reference", "replace", "budget", "max_new_tokens", "unit", "question")
_EVIDENCE = 3
_REMEMBERED = 128
_REMEMBERING = Lock()


def add_prompts(engine: Engine) -> None:
    explained = LRUCache[str, Explanation](_REMEMBERED)
    with gr.Row():
        with gr.Column(scale=2) as form:
            prompt = gr.Textbox(label="Prompt", placeholder="Ask the language model something", lines=3, max_lines=12)
            question = gr.Textbox(
                label="Question",
                info="Optional. A user's message, which stays fixed. The text above is then the system prompt.",
                max_lines=4,
            )
            aspect = gr.Textbox(
                label="Aspect",
                info="Optional. A word to look for in the response, such as “woman” or “joy”.",
                max_lines=1,
            )
            # Examples set these, so they stay in sight.
            unit = gr.Radio(_UNITS, value="concept", label="What to score")
            replace = gr.Radio(_KINDS, value="remove", label="What to do with a word that is left out")
            with gr.Accordion("More options", open=False):
                reference = gr.Textbox(label="Reference", info="A text to look for, in place of an aspect.")
                budget = gr.Slider(8, limits.MAX_BUDGET, 32, step=8, label="Most responses to generate")
                length = gr.Slider(8, limits.MAX_NEW_TOKENS, 40, step=8, label="Tokens in a response")
            run = gr.Button("Explain the response", variant="primary")
        with gr.Column(scale=3):
            empty = render("empty", panel="prompt")
            panel = Panel("prompt", partial(_explain, engine, explained), empty=empty, dependent="steering")
            Panel("steering", partial(_steer, engine, explained))
    inputs = dict(zip(_REQUEST, (prompt, aspect, reference, replace, budget, length, unit, question), strict=True))
    panel.run_on([run.click, prompt.submit, question.submit, aspect.submit], **inputs)
    unit.change(
        None,
        unit,
        replace,
        js='(unit) => ({ __type__: "update", interactive: unit !== "sentence" })',
        api_visibility="private",
    )
    with form:
        panel.add_examples({label: _UNSET | fields for label, fields in EXAMPLES.items()})


def _request(fields: Fields) -> Fields:
    request = {name: fields.get(name, _UNSET.get(name)) for name in _REQUEST}
    # The choice of replacement is switched off for sentences, but keeps its value.
    return request | {"replace": "remove"} if request["unit"] == "sentence" else request


def _explain(engine: Engine, explained: LRUCache, fields: Fields) -> Run:
    request = _request(fields)
    result = yield from engine.explain(checked_plan(**request)).follow()
    with _REMEMBERING:
        explained[json.dumps(request)] = result
    return explanation_card(result, request)


def explanation_card(result: Explanation, request: Fields) -> str:
    return render("explanation", result=result, axis=_axis(result), changed=most_changed(result), request=request)


def _steer(engine: Engine, explained: LRUCache, fields: Fields) -> Run:
    """Steer the explanation whose buttons were pressed. They hold its request, so a restart only costs time."""
    request = _request(fields)
    edit = checked_edit(fields.get("edit"), fields.get("to"), request["unit"])
    with _REMEMBERING:
        start = explained.get(json.dumps(request))
    start = start or checked_plan(**request)
    return render("steering", result=(yield from engine.steer(start, *edit).follow()))


def most_changed(result: Explanation) -> list[Coalition]:
    """Return the distinct responses that moved furthest for each unit changed.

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
    """Return the chart's lowest value and its width, which take in zero and every interval shown."""
    ends = [0.0, *(concept.value for concept in result.concepts)]
    if result.shows_intervals:
        ends += [end for concept in result.concepts for end in (concept.low, concept.high)]
    return min(ends), (max(ends) - min(ends)) or 1.0
