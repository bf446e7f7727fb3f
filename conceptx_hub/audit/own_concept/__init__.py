"""Add a concept from examples, and ask whether the verdict leans on it."""
