"""The command line, and its exit codes."""

BROKEN, REFUSED, UNVERIFIED = 1, 2, 3
