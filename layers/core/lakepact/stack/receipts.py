"""The receipts with which a stack answers uploads."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import UNSET, Struct, UnsetType, field

from lakepact.contracts.compiler import Contract
from lakepact.contracts.diff.records import DiffRecord
from lakepact.errors import Diagnostic
from lakepact.gate.records import Release
from lakepact.model.timestamps import iso
from lakepact.monitoring.incident_records import Response
from lakepact.monitoring.models import DeliveryFinding, UploadReference
from lakepact.records import NOT_REQUIRED, ContractIdentity, Count, Versioned, doc, recast
from lakepact.results.reports import ArtifactSummary, LintReport, describe_suite, identity
from lakepact.results.verdicts import Counts, OverallState
from lakepact.stack.keys import team_of
from lakepact.stack.versions import Change, Decision, Upload
from lakepact.storage.bucket import ObjectVersion


class Receipt(Versioned, frozen=True, kw_only=True):
    """What every kind of receipt has."""

    upload: UploadReference
    accepted: bool
    diagnostics: list[Diagnostic]


class Answer(Receipt, frozen=True, kw_only=True):
    """The receipt of teams.yaml, of a trigger or of a response."""

    runs: Annotated[list[str] | UnsetType, doc("Where a trigger's runs will be in the results bucket.")] = UNSET
    response: Response | UnsetType = UNSET
    contracts: Annotated[list[str] | UnsetType, doc("The ids of those that a response concerns.")] = UNSET


class RegisteredSuite(Struct, frozen=True, kw_only=True):
    name: str
    target: str | None
    unresolved: Annotated[str | None, doc("Why it has no target.")]
    schedules: list[str]


class UncheckedClause(Struct, frozen=True, kw_only=True):
    id: str
    pointer: str
    line: Count
    reason: str


class DocumentReceipt(Receipt, frozen=True, kw_only=True):
    """The receipt of a contract, a suite file or a product."""

    change: Change
    contract: ContractIdentity | None
    artifact: ArtifactSummary
    diff: Annotated[DiffRecord | None, doc("From the version that was current before it.")]
    suites: list[RegisteredSuite]
    not_enforced: list[UncheckedClause]
    unverified: Annotated[
        list[UncheckedClause], NOT_REQUIRED, doc("The clauses that cannot be run as they are written.")
    ] = field(default_factory=list)


class DeliveryReceipt(Receipt, frozen=True, kw_only=True):
    """A delivery that was not accepted was not gated, and has none of these fields."""

    contract: ContractIdentity | UnsetType = UNSET
    object: str | UnsetType = UNSET
    state: OverallState | UnsetType = UNSET
    release: Release | UnsetType | None = UNSET
    counts: Counts | UnsetType = UNSET
    findings: list[DeliveryFinding] | UnsetType = UNSET
    location: Annotated[str | UnsetType, doc("Where the release is, or the blocked file and its report.")] = UNSET


def describe_upload(version: ObjectVersion) -> UploadReference:
    return UploadReference(key=version.key, version_id=version.id, at=iso(version.at), team=team_of(version.key))


def answer_to(version: ObjectVersion, errors: Sequence[Diagnostic] = ()) -> Answer:
    return Answer(upload=describe_upload(version), accepted=not errors, diagnostics=[*errors])


def document_receipt(
    upload: Upload,
    report: LintReport,
    decision: Decision | None = None,
    contract: Contract | None = None,
    *,
    diff: DiffRecord | None = None,
    waits_for: str | None = None,
) -> DocumentReceipt:
    """`contract` is the one that was uploaded, or that a suite file is linked to. `waits_for` is a missing one."""
    diagnostics, root = list(report.diagnostics), report.document and report.document.root
    is_accepted = decision is not None and decision.change != "refused"
    if decision and decision.note and root:
        place = root.get("version" if decision.note.startswith("version") else "id")
        diagnostics.append(Diagnostic(decision.note, place.line, place.pointer, "warning" if is_accepted else "error"))
    if waits_for and root:
        message = f"the team {upload.team} has no contract {waits_for!r}; this file takes effect when it arrives"
        diagnostics.append(root.first_of("contract", "link").remark(message, "warning"))
    suites = contract.suites if contract and is_accepted else []
    return DocumentReceipt(
        upload=UploadReference(key=upload.key, version_id=upload.version_id, at=upload.at, team=upload.team or None),
        accepted=is_accepted,
        diagnostics=diagnostics,
        change=decision.change if decision else "refused",
        contract=identity(contract) if contract else None,
        artifact=report.artifact,
        diff=diff,
        suites=[RegisteredSuite(name=suite.name, **describe_suite(suite)) for suite in suites],
        not_enforced=[recast(clause, UncheckedClause) for clause in report.clauses if clause.state == "not_enforced"],
        unverified=[recast(clause, UncheckedClause) for clause in report.clauses if clause.state == "unverified"],
    )
