"""Define and read the lake's tables so that Athena gives what their files hold."""
