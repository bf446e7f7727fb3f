"""Making a pair: training, fitting concepts to a classifier, export and evaluation."""
