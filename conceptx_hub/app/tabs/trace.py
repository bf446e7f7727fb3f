"""The Trace tab: which sentences of a chat each sentence of a reply comes from."""

import json
from collections.abc import Callable
from functools import partial

import gradio as gr

from conceptx_hub.app.engine import Engine
from conceptx_hub.app.serving import limits
from conceptx_hub.app.serving.checks import checked_trace, optional_text
from conceptx_hub.app.tabs.panel import Fields, Panel, Run
from conceptx_hub.app.tabs.pasted_chat import read_pasted
from conceptx_hub.app.tabs.recorded import recorded
from conceptx_hub.app.tabs.widgets import fixed_html, render
from conceptx_hub.errors import ConceptXError
from conceptx_hub.tracing import views
from conceptx_hub.tracing.plan import EVIDENCE, TracePlan
from conceptx_hub.tracing.results import Trace

EXAMPLES = {
    "Passages and a question": {
        "chat": "The museum opens at ten and closes at six. It is shut on Mondays.\n\n"
        "Tickets cost 12 euros. Children under seven go free.\n\n"
        "The café on the roof serves lunch until three.",
        "question": "What should I know before I visit?",
        "reply": "The museum is shut on Mondays. A ticket costs 12 euros. Parking is 4 euros an hour.",
    },
    "A support chat": {
        "chat": "System: You work for a bicycle shop. End every answer by wishing the customer happy riding.\n"
        "User: My new bike is too small. Can I send it back?\n"
        "Tool: You can return any bike within 45 days. Helmets cannot be returned. Frames are covered for five years.\n"
        "Assistant: You have 45 days to return it. There is a restocking fee of $20. Happy riding!",
        "question": "",
        "reply": "",
    },
}
FIRST: Fields = EXAMPLES["Passages and a question"] | {"user_evidence": False}
# JSON spends characters on its keys, escapes and indents.
_MAX_PASTED_CHARACTERS = 10 * limits.MAX_CHAT_CHARACTERS
# Once no line of an example's chat is left, its question and reply go too, unless the visitor has edited them.
_CLEAR_EXAMPLE = f"""(chat, question, reply) => {{
    const gone = {json.dumps(list(EXAMPLES.values()))}.filter(
        (example) => !example.chat.split("\\n").some((line) => line && chat.includes(line)));
    return Object.entries({{ question, reply }}).map(
        ([name, text]) => text && gone.some((example) => example[name] === text) ? "" : {{ __type__: "update" }});
}}"""


def add_trace(engine: Engine) -> None:
    fixed_html("intro", section="trace")
    with gr.Row(elem_classes="cx-split"):
        with gr.Column() as form:
            chat = gr.Textbox(FIRST["chat"], label="Chat or passages", lines=6, max_lines=10, autoscroll=False)
            question = gr.Textbox(
                FIRST["question"], label="Question", placeholder="For passages; a chat has its own", max_lines=1
            )
            reply = gr.Textbox(
                FIRST["reply"], label="Reply", placeholder="Empty: the chat's last, or a new one", lines=2, max_lines=6
            )
            run = gr.Button("Trace the reply", variant="primary")
        with gr.Column():
            panel = Panel("trace", partial(_trace, engine), first=FIRST, first_work=_recorded_card)
        with gr.Column():
            trusting = gr.Checkbox(label="Count what the user says as evidence")
            fixed_html("intro", section="pasting")
    triggers = [run.click, chat.submit, question.submit, reply.submit]
    panel.run_on(triggers, chat=chat, question=question, reply=reply, user_evidence=trusting)
    chat.change(None, [chat, question, reply], [question, reply], js=_CLEAR_EXAMPLE, api_visibility="private")
    gr.HTML(f"<style>{views.STYLE}</style>", js_on_load=views.SCRIPT, apply_default_css=False)
    with form:
        panel.add_examples(EXAMPLES)


def read_request(fields: Fields) -> tuple[TracePlan, Callable[[list[Trace]], str]]:
    """Return the plan, and what shows its traces."""
    text = optional_text("chat", fields.get("chat"), _MAX_PASTED_CHARACTERS)
    question, reply = (optional_text(name, fields.get(name)) for name in ("question", "reply"))
    if not text:
        raise ConceptXError("Paste a chat, or some passages.")
    pasted = read_pasted(text, question, reply)
    held = question or ("" if pasted.passages else None)
    evidence = [*EVIDENCE, "user"] if fields.get("user_evidence") is True else None
    plan = checked_trace(pasted.messages, pasted.response, evidence=evidence, question=held, each_sentence=True)

    def card(traces: list[Trace]) -> str:
        notes = [*pasted.notes, *(() if question else plan.reply_notes)]
        return render("trace", notes=notes, findings=views.findings_html(traces, picked=1, roles=not pasted.passages))

    return plan, card


def _trace(engine: Engine, fields: Fields) -> Run:
    plan, card = read_request(fields)
    return card((yield from engine.trace(plan).follow()))


def _recorded_card(fields: Fields) -> str:
    plan, card = read_request(fields)
    llm, traces = recorded(Trace, plan)
    return render("recorded", llm=llm) + card(traces)
