"""Athena, through pyathena."""
