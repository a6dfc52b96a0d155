"""The result of one run of one suite, and the records in which it is printed and stored."""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Literal

from msgspec import Meta, Struct

from lakepact.model.timestamps import iso
from lakepact.records import NOT_REQUIRED, ContractIdentity, Time, Versioned, doc
from lakepact.results.breakdowns import BrokenGroup, Segment
from lakepact.results.measurement import Sample
from lakepact.results.verdicts import ClauseResult, Counts, OverallState, overall, tally
from lakepact.results.watch import Finding, WatchCharts

# Not a Literal, so that a result from an engine that a later version adds can still be read.
EngineName = Annotated[str | None, Meta(extra_json_schema={"enum": ["athena", "duckdb", "trino", None]})]
ON_RELEASE = "release"  # in place of a schedule: the gate made the run, for an object that has no table


class Snapshot(Struct, frozen=True):
    """Names the data that a run read."""

    kind: Annotated[
        Literal["files", "iceberg", "delta", "rows"],
        doc("The id is a hash of a list of files, an Iceberg snapshot, a Delta version, or a hash of the rows."),
    ]
    id: str


class PartitionCounts(Struct, frozen=True):
    total: int
    read: int  # for row checks; the others' measurements were cached


class OtherTable(Struct, frozen=True, kw_only=True):
    target: str
    snapshot: Snapshot | None


class RunSummary(Struct, frozen=True, kw_only=True):
    """A run without its clauses."""

    name: Annotated[str, doc("Of the suite.")]
    state: OverallState
    counts: Counts
    as_of: Time
    target: str | None
    engine: EngineName
    snapshot: Snapshot | None
    also_read: Annotated[list[OtherTable], NOT_REQUIRED, doc("The other tables that its checks read.")] = []
    changed: Annotated[list[str], NOT_REQUIRED, doc("The tables whose data changed under the run.")] = []
    slice: str | None
    queries: list[str]
    reused_queries: Annotated[list[str], NOT_REQUIRED, doc("Not run, since their answers were stored.")] = []
    partitions: Annotated[
        PartitionCounts | None,
        NOT_REQUIRED,
        doc("How many it has, and how many were read for row checks. Null unless it was measured by partition."),
    ] = None
    bytes_scanned: int | None
    estimated_dollars: Annotated[float | None, NOT_REQUIRED, doc("At Athena's list price. Null on DuckDB.")] = None


class RunRecord(RunSummary, Versioned, frozen=True, kw_only=True):
    """A run as the stack stores it."""

    run_id: str
    team: str
    contract: ContractIdentity
    definition: Annotated[str, doc("Changes with the contract, its suite files, its parents and its targets.")]
    schedule: Annotated[str | None, doc("Null if every check ran. `release` if the gate ran them on a delivery.")]
    started: Time
    clauses: list[ClauseResult]


class RunSamples(Versioned, frozen=True, kw_only=True):
    """The values from the data that a run found, by clause id. They are stored apart from the run, and expire."""

    samples: dict[str, list[Sample]]
    reasons: Annotated[dict[str, str], doc("Those that quote values, in full.")]
    groups: Annotated[dict[str, list[BrokenGroup]], NOT_REQUIRED] = {}  # noqa: RUF012 - msgspec copies it
    segments: Annotated[dict[str, Segment], NOT_REQUIRED] = {}  # noqa: RUF012 - msgspec copies it
    findings: Annotated[dict[str, list[Finding]], NOT_REQUIRED] = {}  # noqa: RUF012 - msgspec copies it
    watch: Annotated[WatchCharts | None, NOT_REQUIRED] = None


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
    also_read: dict[str, Snapshot | None] = field(default_factory=dict)  # the other tables that its checks read
    changed: list[str] = field(default_factory=list)  # the tables whose data changed during the run
    reused_queries: list[str] = field(default_factory=list)  # not run, since their results were cached
    partitions: PartitionCounts | None = None  # None unless it was measured by partition
    hidden_ages: dict[str, float] = field(default_factory=dict, repr=False)  # only for a feed's deadline
    watch: WatchCharts | None = field(default=None, repr=False)
    offending_partitions: dict[str, frozenset[str]] = field(default_factory=dict, repr=False)  # by clause id

    def summary(self) -> RunSummary:
        states = [clause.state for clause in self.clauses]
        return RunSummary(
            name=self.suite,
            state=overall(states),
            counts=tally(states),
            as_of=iso(self.as_of),
            target=self.target,
            engine=self.engine,
            snapshot=self.snapshot,
            also_read=[OtherTable(target=target, snapshot=snapshot) for target, snapshot in self.also_read.items()],
            changed=self.changed,
            slice=self.slice,
            queries=self.queries,
            reused_queries=self.reused_queries,
            partitions=self.partitions,
            bytes_scanned=self.bytes_scanned,
            estimated_dollars=None if self.estimated_dollars is None else float(self.estimated_dollars),
        )
