"""`conceptx score-dataset`"""

from conceptx_hub.errors import ConceptXError


def score_dataset() -> None:
    """Score many files on Ray Data."""
    raise ConceptXError("This command is not built yet.")
