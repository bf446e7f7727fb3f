"""ConceptX: which concepts of a prompt shape an LLM's response."""
