"""Which keys under deliveries/ are deliveries. The sweep asks too, and has no DuckDB to import the gate with."""

from lakepact.sources.files.listing import is_hidden


def is_delivery(file: str) -> bool:
    return not file.endswith("/") and not is_hidden(file.split("/")[4:])
