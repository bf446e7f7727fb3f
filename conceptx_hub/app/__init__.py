"""The Gradio page, a file a tab, and its API."""

from conceptx_hub.installation import require

require("gradio")
