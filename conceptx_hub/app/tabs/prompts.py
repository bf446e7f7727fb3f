"""The Prompts tab: explain a response, then steer it."""

import json
from functools import partial
from threading import Lock

import gradio as gr
from cachetools import LRUCache

from conceptx_hub.app.engine import Engine
from conceptx_hub.app.serving import limits
from conceptx_hub.app.serving.checks import checked_edit, checked_plan, optional_text
from conceptx_hub.app.tabs.panel import Fields, Panel, Run
from conceptx_hub.app.tabs.recorded import recorded
from conceptx_hub.app.tabs.widgets import fixed_html, render
from conceptx_hub.prompts.results import Coalition, Explanation
from conceptx_hub.prompts.views import headline, row_labels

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
FIRST: Fields = _UNSET | EXAMPLES["Mood"] | {"replace": "remove", "budget": 32, "max_new_tokens": 40}
_UNITS = [("Main words", "concept"), ("Every word", "word"), ("Sentences", "sentence")]
_KINDS = [("Remove", "remove"), ("Neutral word", "neutral"), ("Opposite", "antonym")]
_REQUEST = ("prompt", "aspect", "reference", "replace", "budget", "max_new_tokens", "unit", "question")
_EVIDENCE = 3
_REMEMBERED = 128
_REMEMBERING = Lock()


def add_prompts(engine: Engine) -> None:
    explained = LRUCache[str, Explanation](_REMEMBERED)
    fixed_html("intro", section="prompts")
    with gr.Row(elem_classes="cx-split"):
        with gr.Column() as form:
            prompt = gr.Textbox(FIRST["prompt"], label="Prompt", lines=2, max_lines=12)
            aspect = gr.Textbox(
                FIRST["aspect"],
                label="Aspect of the response to explain (optional)",
                placeholder="A theme, such as “joy”",
                max_lines=1,
            )
            run = gr.Button("Explain the response", variant="primary")
        with gr.Column():
            explain = partial(_explain, engine, explained)
            panel = Panel("prompt", explain, dependent="steering", first=FIRST, first_work=_recorded_card)
            Panel("steering", partial(_steer, engine, explained))
        with gr.Column():
            # Examples set these, so they stay in sight.
            replace = gr.Radio(_KINDS, value=FIRST["replace"], label="How to leave a word out")
            unit = gr.Radio(_UNITS, value=FIRST["unit"], label="What to score")
            question = gr.Textbox(
                label="Question (optional)",
                info="To explain a chatbot's instructions, put them in Prompt, and its user's question here.",
                max_lines=4,
            )
            with gr.Accordion("More options", open=False):
                reference = gr.Textbox(label="Reference", info="A whole text to look for, in place of an aspect.")
                budget = gr.Slider(8, limits.MAX_BUDGET, FIRST["budget"], step=8, label="Most responses to generate")
                length = gr.Slider(
                    8, limits.MAX_NEW_TOKENS, FIRST["max_new_tokens"], step=8, label="Tokens (word parts) in a response"
                )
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
    words = {"headline": headline(result), "labels": row_labels(result)}
    return render(
        "explanation", result=result, axis=_axis(result), changed=most_changed(result), request=request, **words
    )


def _recorded_card(fields: Fields) -> str:
    llm, [result] = recorded(Explanation, checked_plan(**fields))
    return render("recorded", llm=llm) + explanation_card(result, fields | {"word": result.top.text})


def _steer(engine: Engine, explained: LRUCache, fields: Fields) -> Run:
    """Steer the explanation whose buttons were pressed. They hold its request, so a restart only costs time."""
    request = _request(fields)
    edit = checked_edit(fields.get("edit"), fields.get("to"), request["unit"])
    # The recorded example names its word, since this server's LLM might put another one first.
    word = optional_text("word", fields.get("word"))
    with _REMEMBERING:
        start = None if word else explained.get(json.dumps(request))
    result = yield from engine.steer(
        start or checked_plan(**request, concepts=[word] if word else None), *edit
    ).follow()
    label = row_labels(result.explanation)[result.explanation.top]
    return render("steering", result=result, label=label, llm=engine.llm_name)


def most_changed(result: Explanation) -> list[Coalition]:
    """Return the distinct responses that moved furthest for each unit changed.

    Ranking by distance alone would always pick prompts with nearly every word gone, which teach nothing.
    """
    base, *others = result.coalitions
    ranked = sorted(others, key=lambda one: -abs(one.value - base.value) / (len(base.kept) - len(one.kept)))
    distinct: dict[str, Coalition] = {}
    for coalition in ranked:
        if coalition.response != base.response:
            distinct.setdefault(coalition.response, coalition)
    return list(distinct.values())[:_EVIDENCE]


def _axis(result: Explanation) -> tuple[float, float]:
    """Return the chart's lowest value and its width, which take in zero and every interval shown."""
    ends = [0.0, *(concept.value for concept in result.concepts)]
    if result.shows_intervals:
        ends += [end for concept in result.concepts for end in (concept.low, concept.high)]
    return min(ends), (max(ends) - min(ends)) or 1.0
