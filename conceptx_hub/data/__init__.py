"""Reading and writing tables and labels, and building the project's datasets."""
