"""SQL that says where a check's offenders are: in which periods, files and segment."""
