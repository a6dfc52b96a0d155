"""CSV, JSON, Parquet and Excel files, read without losing or changing a row."""
