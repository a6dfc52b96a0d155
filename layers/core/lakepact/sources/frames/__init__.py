"""Data frames that a caller passes to the Python API. Only a library that the caller has imported is ever used."""
