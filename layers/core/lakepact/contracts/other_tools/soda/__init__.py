"""Soda's checks as assertions, for `engine: soda` rules and for `lakepact import soda`."""
