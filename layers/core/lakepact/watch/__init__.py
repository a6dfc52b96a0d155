"""The watch: judge each load's figures against those before it. `replay.py` is the place to start. No SQL is here."""
