"""Put the tabs and the API together, and serve them."""

from pathlib import Path
from typing import Any

import gradio as gr
from starlette.middleware import Middleware

from conceptx_hub.app.api import add_routes
from conceptx_hub.app.engine import Engine
from conceptx_hub.app.serving import limits
from conceptx_hub.app.serving.request_checks import Gate
from conceptx_hub.app.tabs.audit import add_audit
from conceptx_hub.app.tabs.comments import add_comments
from conceptx_hub.app.tabs.prompts import add_prompts
from conceptx_hub.app.tabs.use_it import add_use_it
from conceptx_hub.app.tabs.widgets import html, render

_STYLE = Path(__file__).parent / "templates" / "page.css"
# More than the queues have capacity, so that some are always free to refuse with.
_THREADS = 160
# Gradio opens a session for every curl call, and each holds its last input and output.
_SESSIONS = 128


def build_page(engine: Engine) -> gr.Blocks:
    sweep = (30, 60 * limits.FILE_MINUTES)
    with gr.Blocks(title="ConceptX Hub", analytics_enabled=False, delete_cache=sweep) as page:
        html(render("header"))
        with gr.Tab("Comments"):
            add_comments(engine)
        with gr.Tab("Prompts"):
            add_prompts(engine)
        with gr.Tab("Audit"):
            add_audit(engine)
        with gr.Tab("Use it") as tab:
            add_use_it(tab)
        html(render("footer", engine=engine, limits=limits))
        add_routes(engine)
    page.queue(api_open=False, max_size=4 * _THREADS, default_concurrency_limit=None)
    # After every request Gradio would sum up the last 10,000 in pandas, for a monitoring page that is off.
    page._queue.ANALYTICS_MAX_EVENTS, page._queue.ANAYLTICS_CACHE_FREQUENCY = 1, 2**62
    return page


def launch(page: gr.Blocks, **options: Any) -> None:
    """Serve the page with its guards. `options` go to Gradio's `launch`."""
    font = [gr.themes.LocalFont("IBM Plex Sans", weights=(400, 700)), "system-ui", "sans-serif"]
    page.launch(
        theme=gr.themes.Default(primary_hue="indigo", neutral_hue="slate", font=font).set(
            button_primary_background_fill="*primary_600",
            button_primary_background_fill_hover="*primary_700",
            body_text_color_subdued="*neutral_500",
            body_text_color_subdued_dark="*neutral_400",
        ),
        css_paths=_STYLE,
        footer_links=["api", "settings"],
        app_kwargs={"middleware": [Middleware(Gate, page=page)]},
        max_file_size=limits.MAX_FILE_BYTES,
        max_threads=_THREADS,
        state_session_capacity=_SESSIONS,
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        **options,
    )
