"""Parquet files, read exactly: what DuckDB would round, misread or not notice is found first."""
