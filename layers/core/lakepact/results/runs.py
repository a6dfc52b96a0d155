"""The result of one run of one suite."""

from dataclasses import asdict, dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from lakepact.model.timestamps import iso
from lakepact.results.verdicts import ClauseResult, overall, tally


@dataclass(frozen=True)
class Snapshot:
    """Names the data that a run read."""

    kind: Literal["files", "iceberg"]
    id: str


@dataclass(frozen=True)
class PartitionCounts:
    total: int
    read: int  # for row checks; the others' measurements were stored


@dataclass(frozen=True)
class SuiteRun:
    suite: str
    as_of: datetime
    clauses: list[ClauseResult]
    target: str | None = None
    engine: str | None = None
    snapshot: Snapshot | None = None
    slice: str | None = None
    queries: list[str] = field(default_factory=list)
    bytes_scanned: int | None = None
    estimated_dollars: Decimal | None = None
    also_read: dict[str, Snapshot | None] = field(default_factory=dict)  # other tables, that its checks lead to
    changed: list[str] = field(default_factory=list)  # the tables whose data changed under the run
    reused_queries: list[str] = field(default_factory=list)  # not run, since their answers were stored
    partitions: PartitionCounts | None = None  # None unless it was measured by partition

    def summary(self) -> dict[str, Any]:
        states = [clause.state for clause in self.clauses]
        return {
            "name": self.suite,
            "state": overall(states),
            "counts": tally(states),
            "as_of": iso(self.as_of),
            "target": self.target,
            "engine": self.engine,
            "snapshot": self.snapshot and asdict(self.snapshot),
            "also_read": [{"target": name, "snapshot": of and asdict(of)} for name, of in self.also_read.items()],
            "changed": self.changed,
            "slice": self.slice,
            "queries": self.queries,
            "reused_queries": self.reused_queries,
            "partitions": self.partitions and asdict(self.partitions),
            "bytes_scanned": self.bytes_scanned,
            "estimated_dollars": None if self.estimated_dollars is None else float(self.estimated_dollars),
        }
