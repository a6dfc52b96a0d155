"""Embedded DuckDB."""
