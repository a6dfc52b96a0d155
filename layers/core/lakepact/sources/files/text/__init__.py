"""CSV, JSON and workbooks. Each line becomes a row, or is named as a bad line."""
