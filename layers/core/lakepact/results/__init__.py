"""Verdicts from measurements, and the reports of `lint` and `check`. This does no I/O."""
