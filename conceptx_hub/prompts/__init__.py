"""ConceptX: which concepts of a prompt shape an LLM's response."""

from conceptx_hub.installation import require

require("scipy")
