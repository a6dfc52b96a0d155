"""Our own results in a bundle, and what each proves about a clause."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from lakepact.contracts.compiler import Contract
from lakepact.formats import Json, hash_of
from lakepact.model.timestamps import read_moment
from lakepact.records import to_json
from lakepact.results.masking import without_examples
from lakepact.results.paths import safe
from lakepact.results.stored import kind_of
from lakepact.results.verdicts import WORST_FIRST, before_any_run

_OF_A_RUN = ("as_of", "target", "engine", "snapshot", "slice")
_DEFINING = ("promise", "expected", "drifted", "added")


@dataclass(frozen=True)
class Result:
    source: str
    raw: bytes
    content: Json  # whole, and of some kind

    @property
    def kind(self) -> str:
        return str(kind_of(self.content))

    @cached_property
    def path(self) -> str:
        contract_id = self.content["contract"]["id"] if self.content["contract"] else "none"
        return f"results/{safe(contract_id)}/{self.kind}-{hash_of(self.raw).partition(':')[2][:16]}.json"

    @property
    def runs(self) -> dict[str | None, Json]:
        """By suite. None stands for any."""
        content = self.content
        if self.kind == "manifest":
            snapshot = {"kind": "files", "id": content["delivery"]["input_hash"]}
            return {None: content | {"target": content["delivery"]["source"], "engine": "duckdb", "snapshot": snapshot}}
        if self.kind == "profile":
            return {None: content | {"as_of": content["taken_at"]}}
        return {None: content} if self.kind == "run" else {suite["name"]: suite for suite in content["suites"]}

    @property
    def as_of(self) -> datetime | None:
        return max(filter(None, (read_moment(run["as_of"]) for run in self.runs.values())), default=None)

    def without_values(self) -> Json:
        """Samples and ranges are data. A bundle is kept for years, and a column may be classified later."""
        if self.kind == "profile":
            columns = [
                {key: column[key] for key in column if key not in ("min", "max")} for column in self.content["columns"]
            ]
            return self.content | {"columns": columns}
        clauses = [
            clause | {"samples": [], "reason": clause["reason"] and without_examples(clause["reason"])}
            for clause in self.content["clauses"]
        ]
        return self.content | {"clauses": clauses}


@dataclass(frozen=True)
class _Finding:
    result: Result
    clause: Json
    run: Json

    @property
    def series(self) -> str | None:
        """A later finding replaces an earlier one only of the same data. One delivery follows another."""
        return (
            "deliveries"
            if self.result.kind in ("gate", "manifest")
            else self.run["target"] and f"of {self.run['target']}"
        )

    @property
    def badness(self) -> int:
        return -WORST_FIRST.index(self.clause["state"])

    @property
    def moment(self) -> datetime | None:
        return read_moment(self.run["as_of"])


def proven_clauses(contract: Contract, results: Iterable[Result]) -> tuple[list[Json], dict[str, Json]]:
    """The ledger, and where each state in it comes from: the worst of the latest findings on each set of data."""
    findings = defaultdict(list)
    for finding in (finding for result in results for finding in _findings(result)):
        findings[finding.clause["id"]].append(finding)
    ledger, proofs = [], {}
    for clause in contract.clauses:
        listed = to_json(before_any_run(clause))
        # A suite file changes a clause and leaves the fingerprint alone.
        of_this = [
            each for each in findings[clause.id] if all(each.clause.get(key) == listed.get(key) for key in _DEFINING)
        ]
        if clause.enforcement == "enforced" and of_this:
            finding = _deciding(of_this)
            ledger.append(_proven(listed, finding))
            proofs[clause.id] = {"result": finding.result.path} | {key: finding.run.get(key) for key in _OF_A_RUN}
        elif not clause.depends_on_storage:
            ledger.append(listed)
    return ledger, proofs


def _findings(result: Result) -> Iterator[_Finding]:
    runs = result.runs
    for clause in result.without_values().get("clauses", ()):
        if clause["state"] in WORST_FIRST and (run := runs.get(None) or runs.get(clause.get("suite"))):
            yield _Finding(result, clause, run)


def _deciding(findings: list[_Finding]) -> _Finding:
    in_order = sorted(findings, key=lambda each: (each.moment, each.badness, each.result.path))
    latest = {each.series: each for each in in_order}
    on_data = [each for series, each in latest.items() if series]  # a run that was given none says nothing against them
    return max(on_data or latest.values(), key=lambda each: (each.badness, each.moment))


def _proven(listed: Json, finding: _Finding) -> Json:
    clause, run = finding.clause, finding.run
    is_verified = clause["assurance"] == "verified" and run["snapshot"] and clause["state"] != "unverified"
    return listed | {
        "state": clause["state"],
        "observed": clause.get("observed"),
        "reason": clause["reason"],
        "assurance": "verified" if is_verified else "attested",
    }
