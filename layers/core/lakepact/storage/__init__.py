"""Where Lakepact keeps its own state."""
