"""`conceptx trace`"""

from conceptx_hub.errors import ConceptXError


def trace() -> None:
    """Trace logged replies to their sources."""
    raise ConceptXError("This command is not built yet.")
