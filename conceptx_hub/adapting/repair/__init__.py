"""Augment the training data around an audit's lexicon sets, retrain, and compare."""
