"""The gate: check a delivery, then publish it as a typed release, or block it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from msgspec import structs

from lakepact.checks.metrics import Metric, OfDeclaredType, TablePresent
from lakepact.contracts.compiler import Contract, Suite
from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import QueryFailed
from lakepact.errors import CannotVerify
from lakepact.formats import Json, hash_of
from lakepact.gate.lineage import Lineage
from lakepact.gate.quarantine import FilteredDelivery, RowFilter
from lakepact.gate.quarantine_limit import held_to_limit
from lakepact.gate.release_file import ReleaseFile, WouldChange, write_release
from lakepact.gate.reports import GateReport, Release, Transformed, latest_pointer, release_id, short_hash
from lakepact.gate.row_queries import quarantine_query
from lakepact.results.masking import masked_path, sensitive_keys, without_sensitive_folders
from lakepact.results.measurement import Sample
from lakepact.results.reports import CheckReport
from lakepact.results.runs import Snapshot, SuiteRun
from lakepact.results.verdicts import ClauseResult
from lakepact.runner.context import RunContext
from lakepact.runner.suite import unverified_run
from lakepact.sources.files.listing import DataFile, reading, stamp_of
from lakepact.sql.builder import select, sql, string
from lakepact.sql.rows import Rows
from lakepact.sql.table import Table

if TYPE_CHECKING:
    from lakepact.contracts.rules.user_sql import UserSql


@dataclass(frozen=True)
class Delivery:
    source: str
    files: Sequence[DataFile]
    arrived: datetime
    order: str  # sorts as deliveries arrived
    transform: "UserSql | None" = None
    modified: datetime | None = None  # when its bytes were last written, where that may be before it arrived


@dataclass(frozen=True)
class _Quarantine:
    path: Path | None
    rows: int
    rows_delivered: int  # counted apart
    by_clause: dict[str, int]


class ReleaseStore(Protocol):
    def manifest_of(self, release_id: str) -> Json | None:
        """None if there is no such release."""

    def publish(self, manifest: Json, data: Path, quarantined: Path | None) -> Json:
        """Whole or not at all, and once. Returns the manifest that is stored, which may be an earlier one."""

    def point_at(self, pointer: Json) -> bool:
        """Moves `latest.json`, unless a later delivery is there. Whether it now names this release."""


def gate(
    contract: Contract,
    suite: Suite,
    delivery: Delivery,
    store: ReleaseStore,
    engine: DuckDbEngine,
    run_context: RunContext,
) -> GateReport:
    contract, delivery = only(contract, suite), replace(delivery, source=_shown(delivery, suite))
    try:
        run_context.progress(f"{suite.name}: reading {delivery.source}")
        with reading(delivery.source):
            stamps, input_hash = [stamp_of(file.path) for file in delivery.files], _input_hash(delivery.files)
        table, lineage, transformed = _open(delivery, suite, engine, run_context)
    except CannotVerify as why:
        return unread(contract, suite, delivery, run_context, str(why))
    table, row_filter = (
        replace(table, snapshot=Snapshot("files", input_hash)),
        RowFilter(contract, suite, engine, run_context),
    )
    filtered = row_filter.filter_rows(table)
    checks = CheckReport(contract, [filtered.run])
    report = GateReport(checks, delivery.arrived, input_hash, None, {*filtered.removals}, lineage, transformed)
    report = replace(report, empty_rows=table.bad_lines.empty_rows if table.bad_lines else 0)
    if checks.state not in ("pass", "warn"):
        return report
    run = filtered.run
    try:
        aside = _quarantine(engine, table, filtered, row_filter.bad_lines_clause)
        if aside and (limited := held_to_limit(run, suite, aside.by_clause, aside.rows, aside.rows_delivered)) != run:
            return replace(report, checks=CheckReport(contract, [limited]))
        run_context.progress(f"{suite.name}: writing the release")
        data = write_release(engine, Rows(suite.object, filtered.kept, engine.dialect, run_context.as_of))
        aside = aside or _Quarantine(None, 0, data.rows, {})
        if aside.rows_delivered != data.rows + aside.rows:
            raise CannotVerify("a quarantine predicate does not give the same answer twice")
        with reading(delivery.source):
            if stamps != [stamp_of(file.path) for file in delivery.files]:
                raise CannotVerify(f"{delivery.source} changed while it was being checked")
        identity = release_id(input_hash, contract, suite.name, transformed)
        release = Release(identity, aside.rows_delivered, data.rows, aside.rows, data.columns, _rows_hash(engine, data))
        noted = CheckReport(replace(contract, warnings=[*contract.warnings, *data.notes]), [run])
        return _publish(replace(report, checks=noted), release, store, data.path, aside.path, delivery)
    except WouldChange as stuck:
        for field, (reason, samples) in stuck.fields.items():
            run = _with_unverified(run, suite, OfDeclaredType(field), reason, samples)
    except (CannotVerify, QueryFailed) as why:
        run = _with_unverified(run, suite, TablePresent(), f"the delivery could not be released: {_cause(why)}")
    return replace(report, checks=CheckReport(contract, [without_sensitive_folders(run, [suite.object])]))


def _cause(why: CannotVerify | QueryFailed) -> str:
    """An engine's own message may quote a row."""
    if isinstance(why, CannotVerify):
        return str(why)
    advice = {"Out of Memory Error": "; raise --memory-limit", "IO Error": "; the temporary folder may be full"}
    return why.kind + advice.get(why.kind, "")


def _open(
    delivery: Delivery, suite: Suite, engine: DuckDbEngine, run_context: RunContext
) -> tuple[Table, Lineage, Transformed | None]:
    if delivery.transform is None:
        table = engine.open_files(delivery.source, delivery.files, suite.object)
        return table, Lineage.unchanged(name for name, _ in table.columns.parts), None
    from lakepact.gate.transform import transformed  # sqlglot is slow to import

    return transformed(engine, delivery.transform, delivery.source, delivery.files, suite.object, run_context.as_of)


def only(contract: Contract, suite: Suite) -> Contract:
    """A delivery is of one object, so the checks of the others are no part of its report."""
    return replace(contract, clauses=[clause for clause in contract.clauses if clause.object in (None, suite.object)])


def unread(contract: Contract, suite: Suite, delivery: Delivery, run_context: RunContext, reason: str) -> GateReport:
    run = replace(unverified_run(contract, suite, run_context, reason), target=_shown(delivery, suite))
    run = without_sensitive_folders(run, [suite.object])
    return GateReport(CheckReport(only(contract, suite), [run]), delivery.arrived)


def _shown(delivery: Delivery, suite: Suite) -> str:
    return masked_path(delivery.source, sensitive_keys([suite.object]))


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


def _input_hash(files: Sequence[DataFile]) -> str:
    """Of one file, its own hash. Names play no part, but a folder's partition values are data."""
    parts = sorted((file_hash(file.path), repr(sorted(file.partition.items()))) for file in files)
    if len(files) == 1 and not files[0].partition:
        return parts[0][0]
    return hash_of(repr(parts).encode())


def _with_unverified(
    run: SuiteRun, suite: Suite, metric: Metric, reason: str, samples: Sequence[Sample] = ()
) -> SuiteRun:
    """On the measure's clause or, as a column that declares no type has none, on the object's first."""
    clause_id = next(
        key for each in (metric, TablePresent()) for key, check in suite.checks.items() if check.metric == each
    )

    def unverified(result: ClauseResult) -> ClauseResult:
        return structs.replace(
            result, state="unverified", observed=None, assurance="attested", reason=reason, samples=[*samples]
        )

    return replace(run, clauses=[unverified(clause) if clause.id == clause_id else clause for clause in run.clauses])


def _quarantine(
    engine: DuckDbEngine, table: Table, filtered: FilteredDelivery, bad_lines_clause: str
) -> _Quarantine | None:
    """None if nothing could set a row aside."""
    bad_lines = table.bad_lines.count if table.bad_lines else 0
    if not filtered.removals and not bad_lines:
        return None
    path, set_aside = engine.write_parquet(quarantine_query(table, filtered.removals, bad_lines_clause, table.label))
    delivered = engine.query(select([sql("count(*)")], table.relation)).rows[0][0] + bad_lines
    counting = "SELECT id, count(*) FROM (SELECT unnest(lakepact_clauses) AS id FROM read_parquet({})) GROUP BY id"
    by_clause = {row[0]: row[1] for row in engine.query(sql(counting, string(str(path)))).rows}
    return _Quarantine(path if set_aside else None, set_aside, delivered, by_clause)


def _rows_hash(engine: DuckDbEngine, data: ReleaseFile) -> str:
    """The same for the same rows in any order, which the file's own hash is not."""
    adding = "SELECT CAST(sum(hash(*COLUMNS(*))) AS VARCHAR) FROM read_parquet({})"
    total = engine.query(sql(adding, string(str(data.path)))).rows[0][0]
    return short_hash(str(total), *(f"{column.name} {column.type}" for column in data.columns))


def _publish(
    report: GateReport, release: Release, store: ReleaseStore, data: Path, quarantined: Path | None, delivery: Delivery
) -> GateReport:
    data_hash = file_hash(data)

    def has_these_rows(manifest: Json) -> bool:
        is_same_data = manifest.get("rows_hash") == release.rows_hash or manifest["files"][0]["hash"] == data_hash
        return bool(is_same_data and manifest["rows"] == release.rows)

    # Which rows are quarantined can depend on the clock and on other tables, so one file may give several releases.
    earlier = store.manifest_of(release.id)
    needs_own_id = quarantined is not None if earlier is None else not has_these_rows(earlier)
    if needs_own_id:
        release = replace(release, id=short_hash(release.id, release.rows_hash, str(release.rows_in)))
    stored = store.publish(report.manifest(release, data_hash, delivery.order), data, quarantined)
    if not has_these_rows(stored):
        raise CannotVerify(f"another gate has just released other rows of it as {release.id}; gate it again")
    pointer = latest_pointer(stored, _first_arrival(delivery, stored))
    return replace(report, release=replace(release, is_latest=store.point_at(pointer)))


def _first_arrival(delivery: Delivery, manifest: Json) -> str:
    """A file that was released, and has only been moved or restored since, has not arrived again."""
    first: str | None = manifest.get("arrival")
    is_unchanged = first and delivery.modified and delivery.modified.isoformat(timespec="microseconds") <= first
    return min(first, delivery.order) if first and is_unchanged else delivery.order
