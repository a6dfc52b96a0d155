"""Build the SQL that measures checks, and read its answers."""
