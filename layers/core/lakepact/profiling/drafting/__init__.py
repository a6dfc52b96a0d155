"""Draft a contract from data: guess from a sample, check the guess on every row, and keep what holds."""
