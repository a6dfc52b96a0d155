"""Delta tables: read by path with `deltalake`, and dated by their log."""
