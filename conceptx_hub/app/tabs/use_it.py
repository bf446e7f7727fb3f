"""The Use it tab: snippets that call this very server."""

import json
from pathlib import Path

import gradio as gr

from conceptx_hub.app.tabs.widgets import html, render

_SNIPPETS = Path(__file__).parents[1] / "resources" / "snippets"
_LANGUAGES = {
    "Python": ("python", "client.py.txt"),
    "JavaScript": ("javascript", "client.mjs"),
    "curl": ("shell", "curl.sh"),
    "Embed in a page": ("html", "embed.html"),
}
# Filled in by the browser, which alone knows the address that reaches the server through any proxy.
_WITH_ADDRESS = """() => {
    const address = window.gradio_config.root.replace(/\\/$/, "");
    return SNIPPETS.map((snippet) => snippet.replaceAll("ADDRESS", address));
}"""


def add_use_it(tab: gr.Tab) -> None:
    html(render("intro", tab="use"))
    snippets = [(_SNIPPETS / name).read_text("utf-8").rstrip() for _, name in _LANGUAGES.values()]
    boxes = [
        gr.Code(
            label=label,
            language=language,
            lines=1,
            interactive=False,
            wrap_lines=True,
            show_line_numbers=False,
            buttons=["copy"],
            elem_id=f"snippet-{language}",
        )
        for label, (language, _) in _LANGUAGES.items()
    ]
    tab.select(None, None, boxes, js=_WITH_ADDRESS.replace("SNIPPETS", json.dumps(snippets)))
