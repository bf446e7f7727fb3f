"""`conceptx api`"""

from conceptx_hub.errors import ConceptXError


def api() -> None:
    """Serve the moderation API."""
    raise ConceptXError("This command is not built yet.")
