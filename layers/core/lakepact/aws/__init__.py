"""The AWS services behind a stack, and the command line's client for one."""
