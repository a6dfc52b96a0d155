"""The legacy Data Contract Specification: read it as ODCS, and export it as ODCS."""
