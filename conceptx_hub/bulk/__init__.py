"""Score many files in parallel. Each part of an input file becomes one Parquet file, whole or not at all."""
