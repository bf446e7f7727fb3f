"""Training a pair: the target classifier, then the concept model on its frozen trunk."""
