"""Look into each file of a table for what Athena would hide: renamed columns, bad lines and skipped files."""
