"""Checking a claim against the evidence, which is another job than finding its source."""
