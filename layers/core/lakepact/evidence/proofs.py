"""Decide each clause's state in a bundle's ledger, and which result proves it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from msgspec import structs

from lakepact.contracts.compiler import Contract
from lakepact.evidence.records import Proof
from lakepact.evidence.results import Result
from lakepact.model.timestamps import read_moment
from lakepact.results.verdicts import WORST_FIRST, ClauseResult, before_any_run


@dataclass(frozen=True)
class _Finding:
    """What one run found for one clause."""

    clause: ClauseResult
    run: Proof
    is_of_a_delivery: bool

    @property
    def dataset(self) -> str | None:
        """A later finding replaces an earlier one only on the same dataset. All deliveries count as one."""
        return "deliveries" if self.is_of_a_delivery else self.run.target and f"table {self.run.target}"

    @property
    def severity(self) -> int:
        return -WORST_FIRST.index(self.clause.state)

    @property
    def as_of(self) -> datetime | None:
        return read_moment(self.run.as_of)


def proven_clauses(contract: Contract, results: Iterable[Result]) -> tuple[list[ClauseResult], dict[str, Proof]]:
    """The contract's ledger, and by clause id the run that each state comes from."""
    findings = defaultdict(list)
    for finding in _findings(results):
        findings[finding.clause.id].append(finding)
    ledger, proofs = [], {}
    for clause in contract.clauses:
        listed = before_any_run(clause)
        matching = [finding for finding in findings[clause.id] if _definition(finding.clause) == _definition(listed)]
        if clause.enforcement == "enforced" and matching:
            finding = _deciding(matching)
            ledger.append(_proven(listed, finding))
            proofs[clause.id] = finding.run
        elif not clause.depends_on_storage:
            ledger.append(listed)
    return ledger, proofs


def _findings(results: Iterable[Result]) -> Iterator[_Finding]:
    for result in results:
        for clause in result.clauses:
            if clause.state in WORST_FIRST and (run := result.runs.get(None) or result.runs.get(clause.suite)):
                yield _Finding(clause, run, is_of_a_delivery=result.kind in ("gate", "manifest"))


def _definition(clause: ClauseResult) -> tuple[object, ...]:
    """A suite file can override a clause without changing the contract's fingerprint, so these must match too."""
    return clause.promise, clause.expected, clause.drifted, clause.added


def _deciding(findings: list[_Finding]) -> _Finding:
    """The worst of the latest findings on each dataset."""
    in_order = sorted(findings, key=lambda finding: (finding.as_of, finding.severity, finding.run.result))
    latest = {finding.dataset: finding for finding in in_order}
    # A run that was given no data does not count against the runs that were.
    on_data = [finding for dataset, finding in latest.items() if dataset]
    return max(on_data or latest.values(), key=lambda finding: (finding.severity, finding.as_of))


def _proven(listed: ClauseResult, finding: _Finding) -> ClauseResult:
    found = finding.clause
    is_verified = found.assurance == "verified" and finding.run.snapshot and found.state != "unverified"
    assurance = "verified" if is_verified else "attested"
    return structs.replace(listed, state=found.state, observed=found.observed, reason=found.reason, assurance=assurance)
