"""What a stack's functions do: ingest uploads, run checks, gate deliveries, publish results and sweep up."""
