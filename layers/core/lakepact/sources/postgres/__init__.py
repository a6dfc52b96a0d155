"""Tables and views in PostgreSQL, streamed into DuckDB, so that every check keeps its meaning."""
