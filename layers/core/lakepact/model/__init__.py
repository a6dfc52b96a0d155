"""What a contract declares: objects, fields, types, settings, schedules, and where the data is."""
