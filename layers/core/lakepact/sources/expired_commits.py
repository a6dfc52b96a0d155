"""Remember an Iceberg table's last arrival, since VACUUM deletes the commit that shows it.

The store may lose it. Freshness is then unverified wherever the remaining commits cannot tell.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from lakepact.sql.commits import Commit, CommitLog
from lakepact.sql.partitions import digest
from lakepact.sql.table import Table
from lakepact.storage.measurements import MeasurementStore, load_state, save_state

_MOST_COMMITS = 2000


def with_expired_commits(table: Table, store: MeasurementStore | None) -> Table:
    """Adds the expired commits that earlier runs saw, and notes the commits for later runs."""
    if table.commits is None or store is None:
        return table
    key = digest("commits", table.label, table.commits.table_id)
    saved = load_state(store, key) or {"commits": []}
    remembered = [Commit(snapshot, datetime.fromisoformat(at), rows) for snapshot, at, rows in saved["commits"]]
    log = replace(table.commits, commits=_with_older(table.commits, remembered))
    # A run at an older snapshot must not make later runs forget. The day renews a note that would expire.
    if log.commits and not (remembered and log.commits[0].at < remembered[0].at):
        commits = [[commit.id, commit.at.isoformat(), commit.brought_rows] for commit in _needed(log.commits)]
        if (note := {"commits": commits, "day": datetime.now(UTC).date().isoformat()}) != saved:
            save_state(store, key, note)
    return replace(table, commits=log, arrivals=log.arrivals)


def _with_older(log: CommitLog, remembered: Sequence[Commit]) -> tuple[Commit, ...]:
    if not log.commits or log.commits[-1].id is not None:
        return log.commits  # none has expired
    live, ids = log.commits[:-1], [commit.id for commit in remembered]
    if live[-1].id in ids:
        return (*live, *remembered[ids.index(live[-1].id) + 1 :])
    if log.expired_parent is not None and log.expired_parent in ids:
        return (*live, *remembered[ids.index(log.expired_parent) :])
    return (*log.commits, *(commit for commit in remembered if commit.at < live[-1].at))


def _needed(commits: Sequence[Commit]) -> Sequence[Commit]:
    """Those back to the last arrival. One entry stands for the rest."""
    arrivals = (at for at, commit in enumerate(commits) if commit.brought_rows == "yes")
    needed = commits[: min(next(arrivals, len(commits)) + 1, _MOST_COMMITS)]
    return commits if len(needed) == len(commits) else [*needed, Commit(None, needed[-1].at, "maybe")]
