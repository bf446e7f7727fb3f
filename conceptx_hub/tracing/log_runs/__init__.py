"""Tracing a whole log: its cost, a run that resumes, a gate and a report."""
