"""What an upload is answered with."""

from collections.abc import Sequence
from dataclasses import asdict

from lakepact.contracts.compiler import Contract
from lakepact.contracts.diff.records import DiffRecord
from lakepact.errors import Diagnostic
from lakepact.formats import Json
from lakepact.model.timestamps import iso
from lakepact.records import to_json
from lakepact.results.reports import LintReport, describe_suite, identity
from lakepact.stack.keys import team_of
from lakepact.stack.versions import Decision, Upload
from lakepact.storage.bucket import ObjectVersion

FORMAT_VERSION = 1


def describe_upload(version: ObjectVersion) -> Json:
    return {"key": version.key, "version_id": version.id, "at": iso(version.at), "team": team_of(version.key)}


def plain_receipt(upload: Json, diagnostics: Sequence[Diagnostic] = ()) -> Json:
    """For a trigger, teams.yaml, or a delivery that was not gated."""
    return {
        "format_version": FORMAT_VERSION,
        "upload": upload,
        "accepted": not any(diagnostic.level == "error" for diagnostic in diagnostics),
        "diagnostics": [asdict(diagnostic) for diagnostic in diagnostics],
    }


def receipt(
    upload: Upload,
    report: LintReport,
    decision: Decision | None = None,
    contract: Contract | None = None,
    *,
    diff: DiffRecord | None = None,
    waits_for: str | None = None,
) -> Json:
    """`contract` is the one that was uploaded, or that a suite file is linked to. `waits_for` is a missing one."""
    diagnostics, root = list(report.diagnostics), report.document and report.document.root
    is_accepted = decision is not None and decision.change != "refused"
    if decision and decision.note and root:
        place = root.get("version" if decision.note.startswith("version") else "id")
        diagnostics.append(Diagnostic(decision.note, place.line, place.pointer, "warning" if is_accepted else "error"))
    if waits_for and root:
        message = f"the team {upload.team} has no contract {waits_for!r}; this file takes effect when it arrives"
        diagnostics.append(root.first_of("contract", "link").remark(message, "warning"))
    about = {"key": upload.key, "version_id": upload.version_id, "at": upload.at, "team": upload.team or None}
    suites = contract.suites if contract and is_accepted else []
    return {
        **plain_receipt(about, diagnostics),
        "accepted": is_accepted,
        "change": decision.change if decision else "refused",
        "contract": contract and identity(contract),
        "artifact": report.to_json()["artifact"],
        "diff": to_json(diff),
        "suites": [{"name": suite.name, **describe_suite(suite)} for suite in suites],
        **{
            state: [
                {"id": clause.id, "pointer": clause.pointer, "line": clause.line, "reason": clause.reason}
                for clause in report.clauses
                if clause.state == state
            ]
            for state in ("not_enforced", "unverified")
        },
    }
