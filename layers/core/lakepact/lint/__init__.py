"""Read contracts from files, and report which of their clauses are enforced."""
