"""Compile a document into checks and a ledger of its clauses. This builds no SQL and reads no data."""
