"""Every failing row of a run, written to one CSV or Parquet file."""
