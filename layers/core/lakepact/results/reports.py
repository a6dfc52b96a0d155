"""What `lint` and `check` report, and the records of their JSON."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from msgspec import UNSET, Struct, UnsetType

from lakepact.contracts.compiler import Contract, Suite
from lakepact.documents.document import Document, Family
from lakepact.documents.node import Node
from lakepact.errors import CheckFailed, Diagnostic
from lakepact.model.targets import Unresolved
from lakepact.records import NOT_REQUIRED, ContractIdentity, Count, Fingerprint, Versioned, doc
from lakepact.results.failed_rows import FailedRowsFile
from lakepact.results.notebook import as_html
from lakepact.results.runs import RunSummary, Snapshot, SuiteRun
from lakepact.results.verdicts import WORST_FIRST, ClauseResult, Counts, OverallState, before_any_run, overall, tally
from lakepact.words import counted, printable


class Coverage(Struct, frozen=True, kw_only=True):
    """How many of a document's clauses Lakepact can enforce."""

    enforced: Count
    metadata: Count
    not_enforced: Count
    unverified: Annotated[Count, NOT_REQUIRED] = 0


class ArtifactSummary(Struct, frozen=True, kw_only=True):
    """What kind of document a file is, and whether it is valid."""

    family: Family
    format_version: str | None
    read_as: str | None
    source: str | None
    id: str | None
    version: str | None
    status: str | None
    parsed: bool
    valid: bool
    fingerprint: Fingerprint | None
    raw_fingerprint: Fingerprint | None
    coverage: Coverage


class LintRecord(Versioned, frozen=True, kw_only=True):
    accepted: bool
    artifact: ArtifactSummary
    diagnostics: list[Diagnostic]
    clauses: list[ClauseResult]


class CheckRecord(Versioned, frozen=True, kw_only=True):
    state: OverallState
    counts: Counts
    contract: ContractIdentity
    diagnostics: list[Diagnostic]
    suites: list[RunSummary]
    clauses: list[ClauseResult]
    failed_rows: Annotated[FailedRowsFile | UnsetType, doc("What --failed-rows wrote.")] = UNSET


def ledger_of(contract: Contract, results: Iterable[ClauseResult] = ()) -> list[ClauseResult]:
    """Every clause, with its result if it has one."""
    by_id = {result.id: result for result in results}
    shown = [clause for clause in contract.clauses if clause.id in by_id or not clause.depends_on_storage]
    return [by_id.get(clause.id) or before_any_run(clause) for clause in shown]


def identity(contract: Contract) -> ContractIdentity:
    return ContractIdentity(id=contract.id, version=contract.version, fingerprint=contract.document.fingerprint or "")


def describe_suite(suite: Suite) -> dict[str, Any]:
    target = suite.object.target
    return {
        "target": target.label,
        "unresolved": target.reason if isinstance(target, Unresolved) else None,
        "schedules": [str(schedule) for schedule in suite.schedules],
    }


def needing_attention(clauses: Iterable[ClauseResult]) -> list[ClauseResult]:
    """The clauses that warn, fail or were not verified, worst first."""
    ranks = {state: rank for rank, state in enumerate(WORST_FIRST[:-1])}
    found = (clause for clause in clauses if clause.state in (*ranks, "missing"))
    return sorted(found, key=lambda clause: ranks[overall([clause.state])])


@dataclass(frozen=True)
class LintReport:
    document: Document | None  # None if the call was refused before there was one
    diagnostics: Sequence[Diagnostic]
    clauses: Sequence[ClauseResult] = ()

    @property
    def errors(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.level == "error"]

    @property
    def accepted(self) -> bool:
        return not self.errors

    @property
    def artifact(self) -> ArtifactSummary:
        document = self.document or Document("", "")
        root, counts = document.root or Node(None), tally(clause.state for clause in self.clauses)
        about = root.get("info") if document.family == "datacontract" else root
        return ArtifactSummary(
            family=document.family,
            format_version=document.declared_version,
            read_as=document.read_as,
            source=document.source or None,
            id=root.get("id").text or None,
            version=about.get("version").text or None,
            status=about.get("status").text or None,
            parsed=document.root is not None,
            valid=document.is_valid,
            fingerprint=document.fingerprint,
            raw_fingerprint=document.raw_fingerprint or None,
            coverage=Coverage(
                enforced=counts.get("not_run", 0),
                metadata=counts.get("metadata", 0),
                not_enforced=counts.get("not_enforced", 0),
                unverified=counts.get("unverified", 0),
            ),
        )

    def record(self) -> LintRecord:
        return LintRecord(
            accepted=self.accepted, artifact=self.artifact, diagnostics=[*self.diagnostics], clauses=[*self.clauses]
        )


class CheckResult:
    """What `lakepact.check()` found."""

    def __init__(self, report: "CheckReport") -> None:
        self.state: OverallState = report.state
        self.clauses: list[ClauseResult] = report.clauses
        self.snapshots: dict[str, Snapshot | None] = {run.suite: run.snapshot for run in report.runs}
        self._contract_id = report.contract.id

    @property
    def passed(self) -> bool:
        """True for pass and warn. What could not be verified has not passed."""
        return self.state in ("pass", "warn")

    def raise_for_failure(self) -> None:
        """Raise CheckFailed, naming each clause that does not hold, unless the data has passed."""
        if not self.passed:
            lines = [f"{clause.state}: {clause.id}: {clause.reason}" for clause in needing_attention(self.clauses)]
            lines = [f"{self._contract_id}: {self.state}", *(lines or ["the contract has no clause that is checked"])]
            raise CheckFailed("\n".join(map(printable, lines)))

    def __bool__(self) -> bool:
        return self.passed  # or `if lakepact.check(...)` would always be green

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._contract_id!r}: {self.state}, {self._summary()}>"

    def _repr_html_(self) -> str:
        findings = needing_attention(self.clauses)
        shown = {clause.id for clause in findings}
        rest = [clause for clause in self.clauses if clause.id not in shown and clause.state != "metadata"]
        return as_html(self._contract_id, self.state, self._summary(), findings, rest)

    def _summary(self) -> str:
        return counted(len(self.clauses), "clause")


@dataclass
class CheckReport:
    contract: Contract
    runs: list[SuiteRun]
    failed_rows: FailedRowsFile | None = None
    clauses: list[ClauseResult] = field(init=False)

    def __post_init__(self) -> None:
        self.clauses = ledger_of(self.contract, (clause for run in self.runs for clause in run.clauses))

    @property
    def state(self) -> OverallState:
        return overall(clause.state for clause in self.clauses)

    def record(self) -> CheckRecord:
        return CheckRecord(
            state=self.state,
            counts=tally(clause.state for clause in self.clauses),
            contract=identity(self.contract),
            diagnostics=self.contract.warnings,
            suites=[run.summary() for run in self.runs],
            clauses=self.clauses,
            failed_rows=self.failed_rows or UNSET,
        )
