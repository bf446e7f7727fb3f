"""The figures measured on a model, kept in its folder for its card."""

from pathlib import Path
from typing import Any

from conceptx_hub.files import StoredFormat

RECORD_FILE = "evaluation.json"
_FORMAT = StoredFormat("conceptx-evaluation", 1)


def recorded_evaluations(folder: Path) -> dict[str, Any]:
    """Return each recorded report by its name."""
    path = folder / RECORD_FILE
    return _FORMAT.read(path)["reports"] if path.exists() else {}


def record_evaluation(folder: Path, name: str, report: dict[str, Any]) -> None:
    reports = recorded_evaluations(folder) | {name: report}
    _FORMAT.write(folder / RECORD_FILE, {"reports": reports})
