"""Choose a shipped model's threshold on the validation rows of places that it has not seen."""
