"""Changing a model for its user: thresholds, a repair, or an added concept."""
