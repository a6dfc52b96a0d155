"""What the name of a Trino error tells. Athena gives the same names."""

import re

FOUND_BEFORE_READING = re.compile(r"\w+_NOT_FOUND|SYNTAX_ERROR|TYPE_MISMATCH|PERMISSION_DENIED|AMBIGUOUS_NAME")
# A query with fewer checks would only meet the same file, or the same refusal, again.
ABOUT_THE_TABLE = re.compile(r"(HIVE|ICEBERG|DELTA_LAKE|HUDI)_\w+|PERMISSION_DENIED|INVALID_VIEW|VIEW_IS_STALE")
