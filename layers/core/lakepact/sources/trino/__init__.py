"""Tables on a Trino cluster, which runs their checks itself."""
