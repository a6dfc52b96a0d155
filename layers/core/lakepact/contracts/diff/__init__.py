"""Compare two versions of a contract, and say whom each change affects."""
