"""The gate: check a delivery, and then release it or block it."""
