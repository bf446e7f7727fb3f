"""Find the words and concepts behind a classifier's mistakes, and retrain it to make fewer."""

from conceptx_hub.installation import require

require("sklearn")

from conceptx_hub.audit.auditing import audit_classifier  # noqa: E402
from conceptx_hub.audit.own_concept.adding import add_concept  # noqa: E402
from conceptx_hub.audit.report import Audit  # noqa: E402

__all__ = ["Audit", "add_concept", "audit_classifier"]
