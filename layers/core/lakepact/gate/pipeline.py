"""The gate: check a delivery, then publish it as a typed release, or block it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Protocol

from msgspec import structs

from lakepact.checks.metrics import Metric, OfDeclaredType, TablePresent
from lakepact.contracts.compiler import Contract, Suite
from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import QueryFailed
from lakepact.errors import CannotVerify, Refused
from lakepact.formats import hash_of
from lakepact.gate.quarantine import RowFilter, apply_limit
from lakepact.gate.quarantine_file import QuarantineFile, write_quarantine
from lakepact.gate.records import LatestPointer, Manifest, Release, RowCounts
from lakepact.gate.release_file import ReleaseFile, WouldChange, write_release
from lakepact.gate.reports import GateReport, Lineage, Transformed, release_id, short_hash
from lakepact.gate.stored_releases import file_hash
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import Target
from lakepact.model.user_sql import UserSql
from lakepact.results.masking import masked_path, sensitive_keys, without_sensitive_folders
from lakepact.results.measurement import Sample
from lakepact.results.reports import CheckReport
from lakepact.results.runs import Snapshot, SuiteRun
from lakepact.results.verdicts import ClauseResult
from lakepact.runner.context import GatedDelivery, RunContext
from lakepact.runner.data_arguments import object_named
from lakepact.runner.suite import unverified_run
from lakepact.runner.watching import note_released
from lakepact.sources.arrow import lasting_hash
from lakepact.sources.files.listing import DataFile, reading, stamp_of
from lakepact.sources.files.source import open_files
from lakepact.sql.builder import sql, string
from lakepact.sql.rows import Rows
from lakepact.sql.table import Table
from lakepact.words import listed


@dataclass(frozen=True)
class Delivery:
    source: str
    files: Sequence[DataFile]
    arrived: datetime
    order: str  # sorts as deliveries arrived
    transform: UserSql | None = None
    modified: datetime | None = None  # when its bytes were last written, which may be before it arrived
    table: Target | None = None  # a table or a frame, in place of files


class ReleaseStore(Protocol):
    def manifest_of(self, release_id: str) -> Manifest | None:
        """None if there is no such release."""

    def publish(self, manifest: Manifest, data: Path, quarantined: Path | None) -> Manifest:
        """Stores the release atomically, unless it exists. Returns the stored manifest, which may be an earlier one."""

    def point_at(self, pointer: LatestPointer) -> bool:
        """Moves `latest.json`, unless a later delivery is there. Returns whether it now names this release."""


def suite_to_gate(contract: Contract, name: str | None, asked_with: str = "--object") -> Suite:
    suites = {suite.object: suite for suite in contract.suites}
    if name is not None:
        return suites[object_named(name, [*suites])]
    if len(suites) != 1:
        names = listed(suite.name for suite in suites)
        raise Refused(
            f"say which object this is, with {asked_with}: {names}" if suites else "the contract has no object"
        )
    return contract.suites[0]


def gate(
    contract: Contract, suite: Suite, delivery: Delivery, store: ReleaseStore, run_context: RunContext
) -> GateReport:
    engine = run_context.sources.duckdb
    contract, delivery = _only(contract, suite), replace(delivery, source=_masked_source(delivery, suite))
    try:
        run_context.progress(f"{suite.name}: reading {delivery.source}")
        with reading(delivery.source):
            stamps, input_hash = [stamp_of(file.path) for file in delivery.files], _input_hash(delivery.files)
        delivered = _delivered(delivery, run_context, suite.object) if delivery.table else None
        input_hash = lasting_hash(engine, delivered) if delivered else input_hash
        table, lineage, transformed = _open(delivery, suite, engine, run_context)
    except CannotVerify as why:
        return unreadable_report(contract, suite, delivery, run_context, str(why))
    table = replace(table, snapshot=delivered.snapshot if delivered else Snapshot("files", input_hash))
    run_context = replace(run_context, delivery=GatedDelivery(short_hash(delivery.source, input_hash), delivery.order))
    row_filter = RowFilter(contract, suite, run_context)
    filtered = row_filter.filter_rows(table)
    run = filtered.run
    report = GateReport(
        CheckReport(contract, [run]),
        delivery.arrived,
        input_hash,
        quarantining={*filtered.removals},
        stages=filtered.stages,
        lineage=lineage,
        transformed=transformed,
        empty_rows=table.bad_lines.empty_rows if table.bad_lines else 0,
    )
    if report.checks.state not in ("pass", "warn"):
        return report
    try:
        quarantine = write_quarantine(engine, table, filtered.removals, row_filter.bad_lines_clause)
        if quarantine and (limited := apply_limit(run, suite, quarantine)) != run:
            return replace(report, checks=CheckReport(contract, [limited]))
        run_context.progress(f"{suite.name}: writing the release")
        data = write_release(engine, Rows(suite.object, filtered.kept, engine.dialect, run_context.as_of))
        quarantine = quarantine or QuarantineFile(None, 0, data.rows, {})
        if quarantine.rows_delivered != data.rows + quarantine.rows:
            raise CannotVerify("a quarantine predicate does not give the same answer twice")
        with reading(delivery.source):
            if stamps != [stamp_of(file.path) for file in delivery.files] or (delivered and delivered.has_changed()):
                raise CannotVerify(f"{delivery.source} changed while it was being checked")
        checks = CheckReport(replace(contract, warnings=[*contract.warnings, *data.notes]), [run])
        passed = replace(report, checks=checks, columns=data.columns)
        manifest = passed.manifest(
            release_id(input_hash, contract, suite.name, transformed),
            RowCounts(delivered=quarantine.rows_delivered, released=data.rows, quarantined=quarantine.rows),
            _rows_hash(engine, data),
            file_hash(data.path),
            delivery.order,
        )
        release = _publish(manifest, store, data.path, quarantine.path, delivery)
        note_released(contract, suite, run_context)
        return replace(passed, release=release)
    except WouldChange as unstorable:
        for field, (reason, samples) in unstorable.fields.items():
            run = _with_unverified(run, suite, OfDeclaredType(field), reason, samples)
    except (CannotVerify, QueryFailed) as why:
        run = _with_unverified(run, suite, TablePresent(), f"the delivery could not be released: {_cause(why)}")
    return replace(report, checks=CheckReport(contract, [without_sensitive_folders(run, [suite.object])]))


def _cause(why: CannotVerify | QueryFailed) -> str:
    """The engine's own message is left out, since it may quote a row."""
    if isinstance(why, CannotVerify):
        return str(why)
    advice = {"Out of Memory Error": "; raise --memory-limit", "IO Error": "; the temporary folder may be full"}
    return why.kind + advice.get(why.kind, "")


def _open(
    delivery: Delivery, suite: Suite, engine: DuckDbEngine, run_context: RunContext
) -> tuple[Table, Lineage, Transformed | None]:
    if delivery.transform is None:
        table = _delivered(delivery, run_context, suite.object)
        return table, Lineage.unchanged(name for name, _ in table.columns.parts), None
    from lakepact.gate.transform import transformed  # sqlglot is slow to import

    open_source = partial(_delivered, delivery, run_context)
    return transformed(engine, delivery.transform, delivery.source, open_source, suite.object, run_context.as_of)


def _delivered(delivery: Delivery, run_context: RunContext, of: SchemaObject) -> Table:
    sources = run_context.sources
    if delivery.table:
        return sources.of(delivery.table).open(of, sources.duckdb)
    return open_files(sources.duckdb, delivery.source, delivery.files, of)


def _only(contract: Contract, suite: Suite) -> Contract:
    """A delivery is of one object, so the checks of the others are no part of its report."""
    return replace(contract, clauses=[clause for clause in contract.clauses if clause.object in (None, suite.object)])


def unreadable_report(
    contract: Contract, suite: Suite, delivery: Delivery, run_context: RunContext, reason: str
) -> GateReport:
    run = replace(unverified_run(contract, suite, run_context, reason), target=_masked_source(delivery, suite))
    run = without_sensitive_folders(run, [suite.object])
    return GateReport(CheckReport(_only(contract, suite), [run]), delivery.arrived)


def _masked_source(delivery: Delivery, suite: Suite) -> str:
    return masked_path(delivery.source, sensitive_keys([suite.object]))


def _input_hash(files: Sequence[DataFile]) -> str:
    """Of one file, its own hash. Names play no part, but a folder's partition values are data."""
    parts = sorted((file_hash(file.path), repr(sorted(file.partition.items()))) for file in files)
    if len(files) == 1 and not files[0].partition:
        return parts[0][0]
    return hash_of(repr(parts).encode())


def _with_unverified(
    run: SuiteRun, suite: Suite, metric: Metric, reason: str, samples: Sequence[Sample] = ()
) -> SuiteRun:
    """Marks the metric's clause unverified. A column with no declared type has none, so the object's is used."""
    clause_id = next(
        key for wanted in (metric, TablePresent()) for key, check in suite.checks.items() if check.metric == wanted
    )

    def unverified(result: ClauseResult) -> ClauseResult:
        return structs.replace(
            result, state="unverified", observed=None, assurance="attested", reason=reason, samples=[*samples]
        )

    return replace(run, clauses=[unverified(clause) if clause.id == clause_id else clause for clause in run.clauses])


def _rows_hash(engine: DuckDbEngine, data: ReleaseFile) -> str:
    """The same for the same rows in any order, which the file's own hash is not."""
    adding = "SELECT CAST(sum(hash(*COLUMNS(*))) AS VARCHAR) FROM read_parquet({})"
    total = engine.query(sql(adding, string(str(data.path)))).rows[0][0]
    return short_hash(str(total), *(f"{column.name} {column.type}" for column in data.columns))


def _publish(
    manifest: Manifest, store: ReleaseStore, data: Path, quarantined: Path | None, delivery: Delivery
) -> Release:
    def has_same_rows(other: Manifest) -> bool:
        return (other.rows_hash == manifest.rows_hash or other.files == manifest.files) and other.rows == manifest.rows

    # Which rows are quarantined can depend on the clock and on other tables, so one file may give several releases.
    earlier = store.manifest_of(manifest.release_id)
    needs_own_id = quarantined is not None if earlier is None else not has_same_rows(earlier)
    if needs_own_id:
        own_id = short_hash(manifest.release_id, manifest.rows_hash, str(manifest.rows.delivered))
        manifest = structs.replace(manifest, release_id=own_id)
    stored = store.publish(manifest, data, quarantined)
    if not has_same_rows(stored):
        raise CannotVerify(f"another gate has just released other rows of it as {manifest.release_id}; gate it again")
    pointer = LatestPointer(
        release_id=stored.release_id,
        contract=stored.contract,
        object=stored.object,
        path=f"releases/{stored.release_id}/",
        arrival=_first_arrival(delivery, stored),
    )
    return Release(id=manifest.release_id, is_latest=store.point_at(pointer), rows=manifest.rows)


def _first_arrival(delivery: Delivery, manifest: Manifest) -> str:
    """A file that was released, and has only been moved or restored since, has not arrived again."""
    is_unchanged = delivery.modified and delivery.modified.isoformat(timespec="microseconds") <= manifest.arrival
    return min(manifest.arrival, delivery.order) if is_unchanged else delivery.order
