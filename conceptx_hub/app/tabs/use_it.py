"""The Use it tab's snippets, which call this very server."""

import os
from pathlib import Path

from jinja2 import Template

_SNIPPETS = Path(__file__).parents[1] / "resources" / "snippets"
_FILES = {"Python": "client.py", "JavaScript": "client.js", "curl": "curl.sh", "Embed in a page": "embed.html"}


def snippets() -> dict[str, str]:
    """Only on a Space do they send the visitor's Hub token, which opens a private one and spends their own quota."""
    texts = {label: (_SNIPPETS / f"{name}.jinja").read_text("utf-8") for label, name in _FILES.items()}
    space = os.environ.get("SPACE_ID")
    return {label: Template(text, trim_blocks=True).render(space=space) for label, text in texts.items()}
