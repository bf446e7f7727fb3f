"""A reader for each format of file. Each takes a path and the text column's names, and returns a `Table`."""
