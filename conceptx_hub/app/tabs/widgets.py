"""What the tabs share: escaped HTML, and a status line that shows progress and refusals."""

from collections.abc import Callable, Generator, Iterator, Sequence
from functools import wraps
from typing import Any

import gradio as gr

from conceptx_hub.app.serving.queues import Job, Result
from conceptx_hub.display import templates
from conceptx_hub.errors import ConceptXError

Updates = Iterator[dict[Any, Any]]


def render(template: str, **values: Any) -> str:
    return templates("conceptx_hub.app").get_template(f"{template}.html").render(values)


def html(value: str = "", *, script: str | None = None, **options: Any) -> gr.HTML:
    """Return a place for what `render` gives. It is the only way in which the page shows anybody's text as HTML."""
    return gr.HTML(value, js_on_load=script, apply_default_css=False, **options)


def note(text: str) -> str:
    return render("status", note=text)


def examples(rows: Sequence[Sequence[Any]], inputs: list[Any], labels: list[str]) -> Callable[..., Any]:
    """Show examples that fill in `inputs`, and return the trigger that follows a click on one."""
    shown = gr.Examples(
        list(map(list, rows)), inputs, example_labels=labels, cache_examples=False, api_visibility="private"
    )
    return shown.load_input_event.then


class Status:
    """A line for one kind of work, with a Stop button that shows while it runs.

    Refusals go here, escaped, because Gradio's toasts would render the markup that they may quote.
    """

    def __init__(self, name: str) -> None:
        with gr.Row(elem_id=f"{name}-status", elem_classes="cx-status"):
            self._line = html(scale=1, min_width=0)
            self._stop = gr.Button("Stop", size="sm", scale=0, min_width=80, elem_classes="cx-stop")

    def listen(
        self,
        triggers: Sequence[Callable[..., Any]],
        handler: Callable[..., Updates],
        inputs: list[Any],
        outputs: list[Any],
    ) -> None:
        """Run `handler`, which checks its own raw inputs and yields `{component: value}`, on each trigger."""

        @wraps(handler)
        def guarded(*arguments: Any) -> Updates:
            try:
                yield from handler(*arguments)
            except ConceptXError as error:
                yield {self._line: render("status", refusal=str(error))}
            except Exception:
                yield {self._line: render("status", refusal="The server could not finish this.")}
                raise

        options = {"api_visibility": "private", "show_progress": "hidden"}
        events = [trigger(guarded, inputs, [self._line, *outputs], preprocess=False, **options) for trigger in triggers]
        self._stop.click(None, cancels=events, **options).then(lambda: note("Stopped."), None, self._line, **options)

    def follow(self, job: Job[Result]) -> Generator[dict[Any, Any], None, Result]:
        """Show a job's progress, and return its result. The job ends if the visitor stops it or leaves."""
        with job:
            for progress in job.watch():
                yield {self._line: render("status", progress=progress)}
            return job.result()

    def done(self, text: str = "") -> dict[Any, Any]:
        return {self._line: note(text)}
