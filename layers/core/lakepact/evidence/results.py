"""Read one of Lakepact's own results for a bundle: the JSON of `check` or `gate`, a manifest, a run or a profile."""

from dataclasses import dataclass
from datetime import datetime

from lakepact.errors import Refused
from lakepact.evidence.archive import short_hash
from lakepact.evidence.records import Proof
from lakepact.formats import Json
from lakepact.gate.records import Manifest
from lakepact.model.timestamps import read_moment
from lakepact.records import ContractIdentity, from_json
from lakepact.results.masking import without_examples, without_values
from lakepact.results.paths import safe
from lakepact.results.profiles import Profile
from lakepact.results.reports import CheckRecord
from lakepact.results.runs import RunRecord, RunSummary, Snapshot
from lakepact.results.stored import ResultKind, kind_of, read_json
from lakepact.results.verdicts import ClauseResult, OverallState

_Record = CheckRecord | Manifest | RunRecord | Profile
_RECORDS: dict[ResultKind, type[_Record]] = {
    "check": CheckRecord,
    "gate": CheckRecord,  # a bundle uses none of the keys that a gate adds
    "manifest": Manifest,
    "run": RunRecord,
    "profile": Profile,
}


@dataclass(frozen=True)
class Result:
    source: str
    raw: bytes
    path: str  # in the bundle
    content: Json  # what the bundle keeps of it
    kind: ResultKind
    contract: ContractIdentity | None
    state: OverallState | None
    clauses: list[ClauseResult]
    runs: dict[str | None, Proof]  # by object; the key is None if one run gave every clause

    @property
    def as_of(self) -> datetime | None:
        return max(filter(None, (read_moment(run.as_of) for run in self.runs.values())), default=None)


def read_result(raw: bytes, source: str) -> Result | None:
    """None if it is something else. Raises Refused if it is a damaged result."""
    content = read_json(raw)
    if (kind := kind_of(content)) is None:
        return None
    record: _Record = from_json(content, _RECORDS[kind], source)
    path = f"results/{safe(record.contract.id if record.contract else 'none')}/{kind}-{short_hash(raw)}.json"
    runs = _runs(record, path)
    if impossible := [run.as_of for run in runs.values() if read_moment(run.as_of) is None]:
        raise Refused(f"{source} is damaged: there is no such time as {impossible[0]}")
    return Result(
        source=source,
        raw=raw,
        path=path,
        content=_without_values(content, kind),
        kind=kind,
        contract=record.contract,
        state=None if isinstance(record, Profile) else record.state,
        clauses=[] if isinstance(record, Profile) else [*map(without_values, record.clauses)],
        runs=runs,
    )


def _runs(record: _Record, path: str) -> dict[str | None, Proof]:
    def proof(run: RunSummary | Profile, as_of: str) -> Proof:
        return Proof(
            result=path, as_of=as_of, target=run.target, engine=run.engine, snapshot=run.snapshot, slice=run.slice
        )

    match record:
        case CheckRecord():
            return {run.name: proof(run, run.as_of) for run in record.suites}
        case RunRecord():
            return {None: proof(record, record.as_of)}
        case Profile():
            return {None: proof(record, record.taken_at)}
    source, input_hash = record.delivery.source, record.delivery.input_hash
    snapshot = Snapshot("files", input_hash) if input_hash else None
    return {None: Proof(result=path, as_of=record.as_of, target=source, engine="duckdb", snapshot=snapshot, slice=None)}


def _without_values(content: Json, kind: ResultKind) -> Json:
    """A bundle is kept for years and a column may be classified later, so it holds no samples and no ranges.

    This edits the JSON and not the record, to keep the keys that a later version of Lakepact added.
    """

    def without_range(column: Json) -> Json:
        return {key: value for key, value in column.items() if key not in ("min", "max")}

    def without_samples(clause: Json) -> Json:
        kept = {key: value for key, value in clause.items() if key not in ("groups", "segment", "findings")}
        return kept | {"samples": [], "reason": clause["reason"] and without_examples(clause["reason"])}

    if kind == "profile":
        return content | {"columns": [*map(without_range, content["columns"])]}
    return content | {"clauses": [*map(without_samples, content["clauses"])]}
