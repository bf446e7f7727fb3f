"""Put the tabs and the API together, and serve them."""

import os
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
from conceptx_hub.app.tabs.trace import add_trace
from conceptx_hub.app.tabs.use_it import snippets
from conceptx_hub.app.tabs.widgets import fixed_html
from conceptx_hub.source import Source

_BROWSER = Path(__file__).parent / "browser"
# More than the queues have capacity, so that some are always free to refuse with.
_THREADS = 160
# Gradio opens a session for every curl call, and each holds its last input.
_SESSIONS = 128


def build_page(engine: Engine, source: Source | None = None) -> gr.Blocks:
    # After every request Gradio would sum up the last 10,000 in pandas, for a monitoring page that is off.
    os.environ.setdefault("GRADIO_ANALYTICS_MAX_EVENTS", "1")
    os.environ.setdefault("GRADIO_ANALYTICS_CACHE_FREQUENCY", str(2**62))
    sweep = (30, 60 * limits.FILE_MINUTES)
    with gr.Blocks(title="ConceptX Hub", analytics_enabled=False, delete_cache=sweep) as page:
        fixed_html("header")
        with gr.Tabs(overflow_behavior="wrap", elem_id="tabs"):
            with gr.Tab("Comments", id="comments"):
                add_comments(engine, page.upload_file_set)
            with gr.Tab("Prompts", id="prompts"):
                add_prompts(engine)
            with gr.Tab("Trace", id="trace"):
                add_trace(engine)
            with gr.Tab("Audit", id="audit"):
                add_audit(engine, page.upload_file_set)
            with gr.Tab("Use it", id="use-it"):
                fixed_html("use_it", snippets=snippets(), source=source or Source.from_environment())
        fixed_html("footer", engine=engine)
        page.load(None, js=(_BROWSER / "tab_address.js").read_text("utf-8"), api_visibility="private")
        add_routes(engine)
    return page.queue(api_open=False, max_size=4 * _THREADS, default_concurrency_limit=None)


def launch(page: gr.Blocks, **options: Any) -> None:
    """Serve the page with its guards. `options` go to Gradio's `launch`."""
    font = [gr.themes.LocalFont("IBM Plex Sans", weights=(400, 700)), "system-ui", "sans-serif"]
    elements = (path.read_text("utf-8") for path in sorted(_BROWSER.glob("elements/*.js")))
    page.launch(
        theme=gr.themes.Default(primary_hue="indigo", neutral_hue="slate", font=font).set(
            button_primary_background_fill="*primary_600",
            button_primary_background_fill_hover="*primary_700",
            body_text_color_subdued="*neutral_500",
            body_text_color_subdued_dark="*neutral_400",
            checkbox_border_color_dark="*neutral_500",
            link_text_color_dark="*primary_300",
        ),
        css_paths=sorted(_BROWSER.glob("*.css")),
        head="".join(f'<script type="module">{script}</script>' for script in elements),
        # Gradio's own Python snippet sends a saved Hub token, which only a Space should get.
        footer_links=["api", "settings"] if os.environ.get("SPACE_ID") else ["settings"],
        app_kwargs={"middleware": [Middleware(Gate, page=page)]},
        max_file_size=limits.MAX_FILE_BYTES,
        max_threads=_THREADS,
        state_session_capacity=_SESSIONS,
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        **options,
    )
