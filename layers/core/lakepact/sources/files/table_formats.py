"""Tell the files of a Delta, Iceberg or Hudi table from loose ones. Paths have slashes, and may be S3 URIs."""

import re
from collections.abc import Callable, Iterable

from lakepact.errors import CannotVerify

# The folder in which each format lists a table's files, and the names in it that prove the format.
_LOGS = {
    "_delta_log": ("a Delta", re.compile(".+")),
    ".hoodie": ("a Hudi", re.compile(".+")),
    "metadata": ("an Iceberg", re.compile(r"(v\d+|\d+-.+)(\.gz)?\.metadata\.json(\.gz)?|snap-\d+-.+\.avro")),
}


def refuse_table_files(paths: Iterable[str], names_in: Callable[[str], Iterable[str]]) -> None:
    """Raises CannotVerify if a path lies in a table. A folder's path ends in a slash.

    `names_in` is given a folder that may not exist, and lists what is in it.
    """
    parents = {path.rpartition("/")[0] + "/" for path in paths}
    folders = {parent[: slash.end()] for parent in parents for slash in re.finditer("(?<![:/])/|^/", parent)}
    for folder in sorted(folders):
        for log, (kind, proof) in _LOGS.items():
            if any(proof.fullmatch(name) for name in names_in(f"{folder}{log}/")):
                raise CannotVerify(
                    f"{folder} is {kind} table, whose files may hold deleted or replaced rows; "
                    "check it on Athena as a Glue table, or export its rows to another folder"
                )
