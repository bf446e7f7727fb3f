"""Explain toxicity verdicts and LLM responses in concepts that people understand."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from conceptx_hub.errors import ConceptXError
from conceptx_hub.installation import require

if TYPE_CHECKING:
    from conceptx_hub.prompts.explainer import ConceptX
    from conceptx_hub.toxicity.explainer import ToxicityExplainer
    from conceptx_hub.tracing.logs import read_chat, read_log

__version__ = "0.4.0"
__all__ = ["ConceptX", "ConceptXError", "ToxicityExplainer", "read_chat", "read_log"]

# ONNX Runtime reports to Microsoft by default, from the moment that it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Imported on first use, so that `conceptx --help` answers at once.
_HOMES = {
    "ConceptX": "conceptx_hub.prompts.explainer",
    "ToxicityExplainer": "conceptx_hub.toxicity.explainer",
    "read_chat": "conceptx_hub.tracing.logs",
    "read_log": "conceptx_hub.tracing.logs",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name == "ConceptX":
        require("spacy", "sentence_transformers")
    return getattr(import_module(_HOMES[name]), name)
