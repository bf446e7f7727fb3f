"""Evidence for ConceptX: faithfulness, key-word ranks and steering, beside a token-level baseline and chance."""
