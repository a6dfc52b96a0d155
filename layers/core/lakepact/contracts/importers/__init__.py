"""Other formats of contract, each converted to ODCS."""
