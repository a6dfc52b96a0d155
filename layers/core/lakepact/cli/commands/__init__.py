"""A module for each command that `main.COMMANDS` lists. Its `command` is a function, or a group of them."""
