"""The model pair, Concept Gradients and word scores."""
