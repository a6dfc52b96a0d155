"""Quality rules: library metrics, SQL rules and custom rules."""
