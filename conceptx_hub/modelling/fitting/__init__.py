"""Concepts for a classifier that stays as it is: the five usual ones, or one of the user's own."""
