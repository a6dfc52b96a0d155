"""Take, store and compare profiles of a table."""
