"""SQL that a contract's author wrote, made ready to run."""
