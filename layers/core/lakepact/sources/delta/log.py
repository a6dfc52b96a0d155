"""What a Delta table's log says of its commits. This needs no `deltalake`, so a stack can use it."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal

from lakepact.formats import Json
from lakepact.sql.commits import Commit, CommitLog

_LOADS = ("WRITE", "STREAMING UPDATE", "COPY INTO", "INSERT")
_NO_NEW_ROWS = (
    *("DELETE", "UPDATE", "TRUNCATE", "OPTIMIZE", "VACUUM", "REORG", "FSCK", "RESTORE"),
    *("SET ", "UNSET ", "ADD ", "DROP ", "RENAME ", "CHANGE ", "UPGRADE ", "CLUSTER BY", "COMPUTE STATS"),
)
# As Spark and delta-rs spell them, without case or underscores.
_NEW_ROWS = ("numoutputrows", "numaddedrows")


def commit_of(version: int, info: Json, written: datetime) -> Commit:
    """From a commit's `commitInfo`, which is optional. `written` stands in for its time."""
    millis = info.get("inCommitTimestamp") or info.get("timestamp")
    at = datetime.fromtimestamp(millis / 1000, UTC) if isinstance(millis, int) else written
    return Commit(version, at, _brought_rows(info))


def commit_log(table_id: str, newest_first: Iterable[Commit]) -> CommitLog:
    commits = [*newest_first]
    if commits and commits[-1].id != 0:
        commits.append(Commit(None, commits[-1].at, "maybe"))
    return CommitLog(table_id, 0, tuple(commits))


def _brought_rows(info: Json) -> Literal["yes", "no", "maybe"]:
    operation = str(info.get("operation", "")).upper()
    metrics = {name.lower().replace("_", ""): count for name, count in (info.get("operationMetrics") or {}).items()}
    if operation.startswith(_NO_NEW_ROWS) or operation == "CREATE TABLE":
        return "no"
    is_load = operation in _LOADS or operation.endswith("AS SELECT")
    counted = ("numtargetrowsinserted",) if operation == "MERGE" else _NEW_ROWS if is_load else ()
    count = next((str(metrics[name]) for name in counted if name in metrics), "")
    return "maybe" if not count.isdecimal() else "yes" if int(count) else "no"
