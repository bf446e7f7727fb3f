"""The one way in which every tab runs, replaces and stops work.

The browser numbers a panel's runs, and shows only replies that bear the latest number (`browser/elements/panel.js`).
The server ends a run as soon as it hears of a higher one. A run's request holds all that it needs, so no result
depends on what the page held earlier or holds later.
"""

import json
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from threading import Lock
from typing import Any

import gradio as gr
from cachetools import LRUCache

from conceptx_hub.app.serving.queues import Progress
from conceptx_hub.app.tabs.widgets import render
from conceptx_hub.errors import ConceptXError

Fields = dict[str, Any]
"""What a visitor asked for, unchecked: the values may be any JSON."""
Run = Generator[Progress, None, str]
"""Yields progress, and returns the result as HTML. Closing it stops the work."""
Work = Callable[[Fields], Run | str]

_VISITORS = 4096
_CONNECT = """customElements.whenDefined("cx-panel").then(() => {
    const panel = element.querySelector("cx-panel");
    panel.send = (request) => trigger("submit", request);
    if (props.first) panel.showFirst(JSON.parse(props.first));
    watch("value", () => panel.receive(JSON.parse(props.value)));
});"""


class Panel:
    """A place for one kind of result, with its progress, Stop button and refusals.

    `work` checks its own fields. Whenever this panel changes, the one named `dependent`, which is run from a form or a
    table in this one's result, is emptied. A first visit shows the result for the fields `first`, which is made once,
    here, by `first_work` or else by `work`.
    """

    def __init__(
        self,
        name: str,
        work: Work,
        *,
        empty: str = "",
        dependent: str = "",
        first: Fields | None = None,
        first_work: Work | None = None,
    ) -> None:
        self._name, self._work = name, work
        self._inputs: dict[str, Any] = {}
        self._latest, self._lock = LRUCache[str, int](_VISITORS), Lock()
        frame = render("panel", name=name, empty=empty, dependent=dependent)
        # Not in the frame, where Gradio would evaluate any braces in it.
        shown = first and json.dumps({"fields": first} | list(_messages(first_work or work, first))[-1])
        view = gr.HTML(html_template=frame, js_on_load=_CONNECT, apply_default_css=False, first=shown)
        view.submit(
            self._reply,
            outputs=view,
            trigger_mode="multiple",
            postprocess=False,  # Or Gradio would keep each visitor's last result.
            show_progress="hidden",
            api_name=f"panel_{name}",
            api_visibility="private",
        )

    def run_on(self, triggers: Sequence[Callable[..., Any]], **inputs: Any) -> None:
        """Run on each trigger, with the values of `inputs` as fields. The result is stale while they differ."""
        self._inputs = inputs
        self._call(triggers, "start")
        self._call([component.change for component in inputs.values()], "compare")

    def run_with(self, button: gr.Button, **fields: Any) -> None:
        """Run with fixed fields when a button is pressed."""
        button.click(None, js=f"() => {{ {self._element}.start({json.dumps(fields)}) }}", api_visibility="private")

    def add_examples(self, examples: Mapping[str, Fields]) -> None:
        """Add buttons that fill in inputs and run. They need no server, so the last one pressed is the one shown."""
        with gr.Row(elem_classes="cx-examples"):
            for label, fields in examples.items():
                filled = gr.Button(label, size="sm", scale=0, min_width=0).click(
                    None,
                    outputs=[self._inputs[name] for name in fields],
                    js=f"() => {json.dumps(list(fields.values()))}",
                    api_visibility="private",
                )
                self._call([filled.then], "start")

    @property
    def _element(self) -> str:
        return f'document.getElementById("{self._name}-panel")'

    def _call(self, triggers: Sequence[Callable[..., Any]], method: str) -> None:
        names = ", ".join(self._inputs)
        script = f"({names}) => {{ {self._element}?.{method}({{ {names} }}) }}"
        for trigger in triggers:
            trigger(None, list(self._inputs.values()), js=script, api_visibility="private")

    def _reply(self, event: gr.EventData, visitor: gr.Request) -> Iterator[Any]:
        """Answer a request. One without fields only ends the earlier runs."""
        number, fields = _request_of(event)
        session = str(visitor.session_hash).partition("-")[0]  # `connection.js` adds a count of lost connections.

        def replaced() -> bool:
            with self._lock:
                latest = self._latest[session] = max(number, self._latest.get(session, 0))
            return number < latest

        if not replaced() and fields is not None:
            with closing(_messages(self._work, fields)) as messages:
                for count, message in enumerate(messages):
                    reply = {"progress": message._asdict()} if isinstance(message, Progress) else message
                    # The count makes each reply differ from the last, so that the browser hears of it.
                    yield json.dumps({"run": number, "count": count} | reply)
                    if replaced() and "progress" in reply:
                        break
        yield gr.skip()  # Gradio sends its last value twice, and a result may be megabytes.


def _messages(work: Work, fields: Fields) -> Generator[Any, None, None]:
    """Yield the progress, and last the result or a refusal."""
    try:
        run = work(fields)
        yield {"html": run if isinstance(run, str) else (yield from run)}
    except ConceptXError as error:
        yield {"refusal": str(error)}
    except gr.Error as error:  # From ZeroGPU, which says how to get more quota.
        yield {"refusal": str(error.message)}
    except Exception:
        yield {"refusal": "The server could not finish this."}
        raise


def _request_of(event: gr.EventData) -> tuple[int, Fields | None]:
    match json.loads(event.request):  # As `request_checks` passes it on.
        case {"run": int(number), "fields": dict() | None as fields}:
            return number, fields
    raise gr.Error("This route belongs to the page.", print_exception=False)
