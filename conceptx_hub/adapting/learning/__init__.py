"""Learning a forum's verdicts, without torch."""
