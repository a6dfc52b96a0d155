"""What an Iceberg or a Delta table's commits say about when new rows arrived."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal


@dataclass(frozen=True)
class Commit:
    id: int | None  # None stands for any number of expired commits, all made up to `at`
    at: datetime
    brought_rows: Literal["yes", "no", "maybe"]


@dataclass(frozen=True)
class CommitLog:
    table_id: str
    format_version: int  # of Iceberg; 0 for Delta
    commits: tuple[Commit, ...]  # newest first
    expired_parent: int | None = None  # of the oldest commit that the table still has

    @property
    def arrivals(self) -> tuple[datetime, ...]:
        return tuple(commit.at for commit in self.commits if commit.brought_rows == "yes")

    def latest_doubt(self, until: datetime | None) -> Commit | None:
        """The newest commit up to then that may have brought rows, unless a later one surely did."""
        doubt = None
        for commit in self.commits:
            if until is None or commit.at <= until:
                if doubt or commit.brought_rows != "no":
                    return doubt or (commit if commit.brought_rows == "maybe" else None)
            else:  # expired commits reach back to the commit before them, which may be before `until`
                doubt = Commit(None, until, "maybe") if commit.id is None else None
        return doubt
