"""Text in, arrays out, with no torch."""
