"""Find the words and concepts behind a classifier's mistakes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from conceptx_hub.installation import require

if TYPE_CHECKING:
    from conceptx_hub.audit.auditing import audit_classifier
    from conceptx_hub.audit.own_concept.adding import add_concept
    from conceptx_hub.audit.report import Audit

__all__ = ["Audit", "add_concept", "audit_classifier"]

_HOMES = {"Audit": ".report", "audit_classifier": ".auditing", "add_concept": ".own_concept.adding"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the slim package can read the shipped sentences."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require("sklearn")
    return getattr(import_module(_HOMES[name], __name__), name)
