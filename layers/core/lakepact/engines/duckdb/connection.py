"""A connection to an empty DuckDB that answers alike on every machine."""

import duckdb

# Nothing is fetched at run time, and no Python variable is ever taken for a table.
_SETTINGS = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}


def connect() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={**_SETTINGS})
    connection.execute("SET TimeZone = 'UTC'; SET Calendar = 'gregorian'; SET enable_progress_bar = false")
    return connection
