"""Where data is read from. A source knows its schema, its snapshot and its partitions."""
