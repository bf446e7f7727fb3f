"""Train a pair further on counter-examples to an audit's lexicon sets."""
