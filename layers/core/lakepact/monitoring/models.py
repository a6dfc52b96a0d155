"""The records of a contract's compliance and of the index. The dashboard and `lakepact status` read them."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from lakepact.checks.check import Severity
from lakepact.contracts.diff.records import DiffRecord
from lakepact.contracts.overrides.changes import Override, UnappliedEdit
from lakepact.errors import Diagnostic
from lakepact.gate.records import Release
from lakepact.model.settings import Grain
from lakepact.monitoring.incident_records import IncidentKind, ObjectIncident, Response, TableIncident
from lakepact.records import NOT_REQUIRED, ContractIdentity, Count, Fingerprint, Time, Versioned, doc
from lakepact.results.profiles import LatestProfile
from lakepact.results.runs import EngineName, PartitionCounts, Snapshot
from lakepact.results.verdicts import ClauseResult, Counts, OverallState, State
from lakepact.results.watch import WatchCharts

Letters = Annotated[
    str,
    doc("A letter for each point: p pass, w warn, u unverified, f fail, c critical, - no result."),
    Meta(pattern="^[pwufc-]*$"),
]
BlockedSince = Annotated[Time | None, doc("Since when its deliveries have been blocked.")]
ShownState = Literal["critical", "fail", "blocked", "unverified", "warn", "pass", "retired"]


class DimensionScore(Struct, frozen=True, kw_only=True):
    held: Count
    checks: Count


class Totals(Struct, frozen=True, kw_only=True):
    """What a set of clauses adds up to. The defaults are the totals of no clauses."""

    state: OverallState = "unverified"
    counts: Counts = {}
    dimensions: Annotated[
        dict[str, DimensionScore], doc("For each dimension, how many checks it has and how many of them pass.")
    ] = {}
    drifted: Annotated[Count, doc("How many clauses a suite file has overridden.")] = 0
    since: Annotated[Time | None, doc("When this state began.")] = None
    checked_at: Time | None = None
    valid_until: Annotated[Time | None, doc("After this, a pass or a warn counts as unverified.")] = None


class BrokenSpan(Struct, frozen=True, kw_only=True):
    """From the run that found an object broken to the run that found it fixed."""

    start: Time
    end: Time | None


class ObjectTotals(Totals, frozen=True, kw_only=True):
    """What an object's compliance and its summary have in common."""

    name: str
    viewers: Annotated[list[str], doc("The groups that may see the object, beside its team and admins.")]
    results_final: Annotated[bool, doc("False while a run is in progress.")]
    blocked_since: BlockedSince
    broken: Annotated[list[BrokenSpan] | UnsetType, doc("Its recent failures, oldest first.")] = UNSET


class ContractTotals(Totals, frozen=True, kw_only=True):
    """What a contract's compliance and its index entry have in common."""

    id: str
    name: str
    version: str
    team: str
    status: str
    domain: str | None
    tags: list[str]
    owner: str | None
    hidden_suites: Annotated[Count, doc("How many objects the reader may not see. No total includes them.")] = 0
    results_final: Annotated[bool, doc("False while a run is in progress.")] = True
    blocked_deliveries: Annotated[Count, doc("How many objects have a latest delivery that was blocked.")] = 0
    shown_state: Annotated[
        ShownState | UnsetType, doc("`state`, unless the contract is retired or a delivery is blocked.")
    ] = UNSET
    shown_since: Annotated[Time | UnsetType | None, doc("When `shown_state` began.")] = UNSET


class LatestRunSummary(Struct, frozen=True, kw_only=True):
    run_id: str
    as_of: Time
    target: str | None
    engine: EngineName
    snapshot: Snapshot | None
    slice: str | None
    queries: list[str]
    bytes_scanned: int | None
    estimated_dollars: Annotated[float | None, NOT_REQUIRED] = None
    reused_queries: Annotated[list[str], doc("Not run, because their results were cached."), NOT_REQUIRED] = []
    changed: Annotated[list[str], doc("The tables whose data changed during the run."), NOT_REQUIRED] = []
    partitions: Annotated[PartitionCounts | None, doc("Null unless it was measured by partition."), NOT_REQUIRED] = None
    queries_left_out: Annotated[
        int | UnsetType, doc("How many queries were too long for the two lists. The stored run has them all.")
    ] = UNSET


class ObjectCompliance(ObjectTotals, frozen=True, kw_only=True):
    target: str | None
    unresolved: Annotated[str | None, doc("Why the object has no target.")]
    schedules: list[str]
    latest_run: LatestRunSummary | None
    history: Annotated[str | None, doc("The path of its history, from the index's folder.")]
    profile: LatestProfile | None
    grain: Annotated[Grain | None, doc("Its `lakepact.grain`, if it sets one."), NOT_REQUIRED] = None
    watch: Annotated[WatchCharts | None, doc("The watched figures, as of its latest run."), NOT_REQUIRED] = None
    gate_only: Annotated[bool | UnsetType, doc("It has no table, so its results are those of its latest release.")] = (
        UNSET
    )


class FormerObject(Struct, frozen=True, kw_only=True):
    name: str
    history: str


class Channel(Struct, frozen=True, kw_only=True):
    name: str
    url: str | None


class UploadReference(Struct, frozen=True, kw_only=True):
    key: str
    version_id: str
    at: Time
    team: str | None


class RefusedUpload(UploadReference, frozen=True, kw_only=True):
    errors: Count
    diagnostics: list[Diagnostic]
    contract: Annotated[str | UnsetType | None, doc("The id of the team's contract that it was meant for.")] = UNSET
    version: Annotated[str | UnsetType | None, doc("The version that it gave.")] = UNSET


class DeliveryFinding(Struct, frozen=True, kw_only=True):
    id: str
    state: State
    reason: str
    lines: list[Count]


class DeliverySummary(Struct, frozen=True, kw_only=True):
    """What the gate did with a delivery. It says where the failing rows are, and holds none of them."""

    upload: UploadReference
    contract: ContractIdentity
    object: str
    state: OverallState
    release: Release | None
    counts: Counts
    findings: list[DeliveryFinding]
    location: Annotated[str, doc("Where the release is, or the blocked file and its report.")]


class IncidentSummary(Struct, frozen=True, kw_only=True):
    """The incident of one clause or one object, from its first failure to its end."""

    id: str
    kind: IncidentKind
    suite: str
    clause: str | None
    severity: Severity
    summary: str
    opened_at: Time
    closed_at: Time | None = None
    muted: Annotated[str | None, doc("Why the incident sends no alert.")] = None
    group: Annotated[str | UnsetType, doc("The id of the table's incident for the latest load that broke it.")] = UNSET


class ContractVersion(Struct, frozen=True, kw_only=True):
    version: str
    fingerprint: Fingerprint
    at: Time
    change: str
    diff: Annotated[DiffRecord | None, doc("From the version before, as `lakepact diff` gives it.")]
    cut_short: Annotated[bool | UnsetType, doc("`diff` lists only the most serious changes.")] = UNSET


class Compliance(ContractTotals, Versioned, frozen=True, kw_only=True):
    fingerprint: Fingerprint
    purpose: str | None
    support: list[Channel]
    export: Annotated[str, doc("The path of the contract as ODCS, from the index's folder.")]
    suites: list[ObjectCompliance]
    former_suites: Annotated[list[FormerObject], doc("Objects of earlier versions, whose history is kept.")]
    clauses: list[ClauseResult]
    deliveries: Annotated[list[DeliverySummary], doc("Newest first.")]
    incidents: Annotated[list[IncidentSummary], doc("Newest first.")]
    versions: Annotated[list[ContractVersion], doc("Oldest first.")]
    table_incidents: Annotated[
        list[ObjectIncident] | UnsetType, doc("Its objects' parts in the incidents of their tables, newest first.")
    ] = UNSET
    snoozes: Annotated[list[Response] | UnsetType, doc("Those that have not ended.")] = UNSET
    stack: Annotated[str | UnsetType | None, doc("What to give as `--stack` to withdraw a snooze.")] = UNSET
    overrides: Annotated[list[Override] | UnsetType, doc("What suite files have changed.")] = UNSET
    unapplied_edits: Annotated[list[UnappliedEdit] | UnsetType, doc("What they could not change.")] = UNSET
    refusals: Annotated[
        list[RefusedUpload] | UnsetType, doc("Its files whose latest upload was refused. Only a site's copy has them.")
    ] = UNSET


class Withdrawn(Versioned, frozen=True, kw_only=True):
    """Replaces a file that is no longer published. A deletion could not be made conditional on the file's version."""

    withdrawn: Annotated[bool, Meta(extra_json_schema={"const": True})] = True


class WithdrawnContract(Withdrawn, frozen=True, kw_only=True):
    id: str
    team: str


class WorstClause(Struct, frozen=True, kw_only=True):
    clause: str
    state: State
    reason: str


class DailyStates(Struct, frozen=True, kw_only=True):
    """The worst result of each UTC day, ending on `last`."""

    last: Annotated[str, Meta(extra_json_schema={"format": "date"})]
    states: Letters


class ObjectSummary(ObjectTotals, frozen=True, kw_only=True):
    finding: WorstClause | None
    days: DailyStates | None
    incidents: list[ObjectIncident] | UnsetType = UNSET  # the open ones


class ComplianceSummary(Versioned, frozen=True, kw_only=True):
    """What the index is built from. It has no grand total, because each viewer may see different objects."""

    id: str
    name: str
    version: str
    team: str
    status: str
    domain: str | None
    tags: list[str]
    owner: str | None
    hidden_suites: Count
    href: str
    outside_suites: Totals  # of the clauses that belong to no current object
    suites: list[ObjectSummary]


class IndexEntry(ContractTotals, frozen=True, kw_only=True):
    href: Annotated[str, doc("The path of the contract's compliance, from this file's folder.")]
    blocked_since: BlockedSince
    finding: Annotated[WorstClause | None, doc("The worst clause, unless all pass.")]
    days: Annotated[DailyStates | None, doc("The worst result of each UTC day, ending on `last`.")]


class Index(Versioned, frozen=True, kw_only=True):
    contracts: list[IndexEntry]
    refusals: list[RefusedUpload]
    incidents: Annotated[list[TableIncident] | UnsetType, doc("The open ones, worst first and then newest.")] = UNSET
