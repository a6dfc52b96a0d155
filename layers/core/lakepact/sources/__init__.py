"""Where data is read from. A source opens its target as a table: its schema, its snapshot and its partitions.

A new source is a folder here, with a `Source` and perhaps a `Target`, and a row in `model.servers.SOURCE_TYPES`.
"""
