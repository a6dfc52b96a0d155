"""Verdicts from measurements, the records of results, and masking of sensitive values. Nothing here does I/O."""
