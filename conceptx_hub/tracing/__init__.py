"""Tracing a reply to the sentences of a chat that caused it."""
