"""Score many files on Ray Data. Each part of an input file becomes one Parquet file, whole or not at all."""
