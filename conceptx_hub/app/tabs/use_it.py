"""The Use it tab: each kind of user's way in, and snippets that call this very server."""

from pathlib import Path

from conceptx_hub.app.tabs.widgets import fixed_html
from conceptx_hub.source import Source

_SNIPPETS = Path(__file__).parents[1] / "resources" / "snippets"
_FILES = {"Python": "client.py.txt", "JavaScript": "client.js", "curl": "curl.sh", "Embed in a page": "embed.html"}


def add_use_it(source: Source) -> None:
    snippets = {label: (_SNIPPETS / name).read_text("utf-8").rstrip() for label, name in _FILES.items()}
    fixed_html("use_it", snippets=snippets, source=source)
