"""The SQL for each metric."""
