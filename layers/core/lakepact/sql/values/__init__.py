"""SQL that reads, parses and compares one value exactly."""
