"""Where SQL runs. Each engine is a folder, with its dialect and its capabilities."""
