"""Find the words and concepts behind a classifier's mistakes."""

from importlib import import_module
from typing import Any

from conceptx_hub.installation import require

require("sklearn")

from conceptx_hub.audit.auditing import audit_classifier  # noqa: E402
from conceptx_hub.audit.report import Audit  # noqa: E402

__all__ = ["Audit", "add_concept", "audit_classifier"]


def __getattr__(name: str) -> Any:
    """Keep `add_concept` at its public address. It changes a model, so it lives a layer above."""
    if name != "add_concept":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("conceptx_hub.adapting.own_concept.adding").add_concept
