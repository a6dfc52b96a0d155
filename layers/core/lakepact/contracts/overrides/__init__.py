"""Suite files, which add checks to a contract and override its clauses."""
