"""The figures measured on a model, kept in its folder for its card."""

from pathlib import Path
from typing import Any

from conceptx_hub.files import read_versioned_json, write_json

RECORD_FILE = "evaluation.json"
_FORMAT = "conceptx-evaluation"
_FORMAT_VERSION = 1


def recorded_evaluations(folder: Path) -> dict[str, Any]:
    """Return each recorded report by its name."""
    path = folder / RECORD_FILE
    return read_versioned_json(path, _FORMAT, _FORMAT_VERSION)["reports"] if path.exists() else {}


def record_evaluation(folder: Path, name: str, report: dict[str, Any]) -> None:
    reports = recorded_evaluations(folder) | {name: report}
    write_json(folder / RECORD_FILE, {"format": _FORMAT, "format_version": _FORMAT_VERSION, "reports": reports})
