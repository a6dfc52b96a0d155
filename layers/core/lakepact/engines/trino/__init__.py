"""A Trino cluster, which runs the dialect that Athena does."""
