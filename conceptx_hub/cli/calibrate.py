"""`conceptx calibrate`"""

from conceptx_hub.errors import ConceptXError


def calibrate() -> None:
    """Choose thresholds on your own labelled rows."""
    raise ConceptXError("This command is not built yet.")
