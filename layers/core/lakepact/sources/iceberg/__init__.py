"""Iceberg tables outside Athena: read with `pyiceberg`, by path or from a catalog."""
