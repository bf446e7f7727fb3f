"""What the tabs share: escaped HTML."""

from typing import Any

import gradio as gr

from conceptx_hub.app.serving import limits
from conceptx_hub.display import counted, templates


def render(template: str, **values: Any) -> str:
    """Fill in a template, which escapes every value. It is the only way in which anybody's text becomes HTML."""
    return templates("conceptx_hub.app").get_template(f"{template}.html").render(values, limits=limits, counted=counted)


def fixed_html(template: str, **values: Any) -> None:
    """Add a part of the page that never changes."""
    gr.HTML(render(template, **values), js_on_load=None, apply_default_css=False)
