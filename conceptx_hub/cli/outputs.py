"""Refuse an output that could not be written, before any slow work is done."""

import tempfile
from pathlib import Path

from conceptx_hub.errors import ConceptXError


def require_writable_folder(output: Path) -> None:
    """Try the folder that would hold `output`, since permissions alone do not show a read-only disk."""
    folder = next(folder for folder in output.absolute().parents if folder.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ConceptXError(
            f"Cannot write in the folder '{folder}': {error.strerror}. Name another --output."
        ) from None
