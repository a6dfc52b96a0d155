"""Compare a folder of contracts with a Git commit, as a pull request needs."""
