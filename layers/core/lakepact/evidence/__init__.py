"""Evidence bundles: what was promised, what was checked, on which data, and who depends on it."""
