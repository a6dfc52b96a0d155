"""Find where broken checks' offenders are: in which periods, files and segment. It changes no verdict."""
