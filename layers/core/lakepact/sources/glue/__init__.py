"""Tables in Glue and paths in S3."""
