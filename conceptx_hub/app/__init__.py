"""The Gradio page, a file a tab, and its API."""
