"""Compute a metric from releases, in a way that gives the same answer every time."""

from collections.abc import Mapping
from datetime import datetime

from lakepact.contracts.rules.user_selects import read_select
from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import QueryFailed
from lakepact.errors import CannotRun, CannotVerify
from lakepact.evidence.report_records import Figure, ReportColumn
from lakepact.gate.records import DATA_FILE
from lakepact.gate.stored_releases import StoredRelease
from lakepact.sources.files.listing import DataFile, stamp_of
from lakepact.sources.files.source import open_files
from lakepact.sql.builder import sql
from lakepact.sql.user.disclosure import discloses_sensitive_value
from lakepact.sql.user.selects import as_of_time, bound
from lakepact.words import shortened

MAX_ROWS = 10_000


def compute(
    text: str, inputs: Mapping[str, StoredRelease], as_of: datetime, memory_limit: int
) -> tuple[list[ReportColumn], Figure]:
    """Raises CannotVerify."""
    try:
        select = read_select(text, [*inputs])
    except CannotRun as why:
        raise CannotVerify(f"the metric cannot be used: {why}") from None
    if unread := sorted(inputs.keys() - {schema_object.name for schema_object in select.objects}):
        raise CannotVerify(f"the metric does not read {unread[0]}, so that is no input of it")
    sensitive_columns = set[str]().union(*(release.sensitive_columns for release in inputs.values()))
    if discloses_sensitive_value(select.read_by("duckdb")[1], [], sensitive_columns):
        advice = "such a column may only be counted, filtered on or grouped by, and is not to be taken with *"
        raise CannotVerify(f"the metric could show a value of a sensitive or undeclared column; {advice}")
    with DuckDbEngine(memory_limit, threads=1) as engine:  # the order of adding doubles decides their last digits
        tables = [
            open_files(engine, schema_object.name, [_data_of(inputs[schema_object.name], as_of)], schema_object)
            for schema_object in select.objects
        ]
        relation = bound(as_of_time(select, as_of), [sql("SELECT * FROM {}", table.relation) for table in tables])
        try:
            described = engine.query(sql("DESCRIBE SELECT * FROM {}", relation)).rows
            rows = engine.query(sql("SELECT CAST(COLUMNS(*) AS VARCHAR) FROM {} LIMIT {}", relation, MAX_ROWS + 1)).rows
        except QueryFailed as failure:
            is_masked = failure.may_quote_data and sensitive_columns
            detail = "its message may quote a sensitive value" if is_masked else " ".join(failure.detail.split())
            raise CannotVerify(f"the metric failed: {failure.kind}: {shortened(detail, 400)}") from None
    if len(rows) > MAX_ROWS:
        raise CannotVerify(f"the metric returns more than {MAX_ROWS:,} rows, which is no figure; aggregate them")
    value = rows[0][0] if len(rows) == len(described) == 1 else [[*row] for row in rows]
    return [ReportColumn(name=name, type=type_name) for name, type_name, *_ in described], value


def _data_of(release: StoredRelease, as_of: datetime) -> DataFile:
    path = release.folder / DATA_FILE
    return DataFile(str(path), path.absolute(), as_of, stamp_of(path))
