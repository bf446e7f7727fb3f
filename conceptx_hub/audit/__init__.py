"""Find the words and concepts behind a classifier's mistakes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from conceptx_hub.installation import require

if TYPE_CHECKING:
    from conceptx_hub.audit.auditing import audit_classifier
    from conceptx_hub.audit.report import Audit

__all__ = ["Audit", "add_concept", "audit_classifier"]

# `add_concept` changes a model, so it lives a layer above.
_HOMES = {"Audit": "audit.report", "audit_classifier": "audit.auditing", "add_concept": "adapting.own_concept.adding"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the slim package can read the shipped sentences."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require("sklearn")
    return getattr(import_module(f"conceptx_hub.{_HOMES[name]}"), name)
