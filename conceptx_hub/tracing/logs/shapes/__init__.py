"""What each tool calls things. An adapter returns None for a value that is not its own."""
