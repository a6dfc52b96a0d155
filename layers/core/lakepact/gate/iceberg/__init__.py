"""An Iceberg table that takes releases. Only this package imports pyiceberg and pyarrow, which are an extra."""
