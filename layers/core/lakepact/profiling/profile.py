"""Take the profile of one suite's data, on whichever engine reads it."""

from collections.abc import Mapping
from dataclasses import replace

from lakepact.contracts.compiler import Contract, Suite
from lakepact.engines.engine import QueryFailed
from lakepact.errors import CannotVerify
from lakepact.formats import Json
from lakepact.model.fields import Field
from lakepact.model.timestamps import iso
from lakepact.profiling.statistics import Figure, figures_of
from lakepact.records import FORMAT_VERSION, to_json
from lakepact.results.masking import (
    FolderMask,
    masked_path,
    sensitive_keys,
    without_examples,
)
from lakepact.results.reports import identity
from lakepact.runner.cache import StateCache, save_cache
from lakepact.runner.context import RunContext
from lakepact.runner.cost import CostTracker, budget_of
from lakepact.runner.execution import unverified
from lakepact.runner.scan_execution import execute_scans
from lakepact.runner.scan_plan import plan_scans
from lakepact.sql.builder import all_of, sql
from lakepact.sql.rows import Rows
from lakepact.sql.scan import ScanRequest
from lakepact.sql.values.reading import is_from_text, is_parsed

# In one query. Trino plans a stage for each exact distinct count, and refuses a query of more than 150 stages.
MAX_DISTINCT_COUNTS = 40


def take_profile(contract: Contract, suite: Suite, run_context: RunContext) -> Json:
    """Raises CannotVerify if the data cannot be read, and Unavailable if asking again may work."""
    mask = FolderMask([suite.object])
    try:
        engine = run_context.engine_for(run_context.target_of(suite.object))
        rows = run_context.rows(engine, suite.object)
        columns = {field: _described(rows, field) for field in _fields_of(rows)}
        wanted = {field: figures_of(rows, field) for field, column in columns.items() if column["type"]}
        tracker = CostTracker(
            engine, budget_of(suite.object, engine), lambda _: run_context.progress(f"{suite.name}: profiling")
        )
        cache = run_context.load_cache(engine, "profile", contract.id, suite.name, rows.table.label)
        row_count, found = _measure(rows, wanted, cache, tracker)
    except CannotVerify as why:
        raise CannotVerify(mask.reason(str(why))) from None
    table = rows.table
    return {
        "format_version": FORMAT_VERSION,
        "contract": to_json(identity(contract)),
        "suite": suite.name,
        "taken_at": iso(run_context.as_of),
        "target": masked_path(table.label, sensitive_keys([suite.object])),
        "engine": engine.name,
        "snapshot": table.snapshot and {"kind": table.snapshot.kind, "id": table.snapshot.id},
        "slice": suite.object.slice.text if suite.object.slice else None,
        "bytes_scanned": tracker.bytes_scanned if engine.dialect.is_billed else None,
        "rows": row_count,
        "bad_lines": table.bad_lines.count if table.bad_lines else None,
        "columns": [
            column | (found[field] if field in found else {"reason": mask.reason(column["reason"])})
            for field, column in columns.items()
        ],
    }


def _measure(
    rows: Rows, wanted: Mapping[Field, Mapping[str, Figure]], cache: StateCache, tracker: CostTracker
) -> tuple[int, dict[Field, Json]]:
    """The number of rows, and each column's figures. Raises CannotVerify, also if the data changes meanwhile."""
    # Every request counts the rows, so that two scans of different data give themselves away.
    columns = [{}, *wanted.values()]
    requests = {
        str(at): ScanRequest([sql("count(*)"), *(figure.sql for figure in figures.values())])
        for at, figures in enumerate(columns)
    }
    whole_rows = replace(rows, in_slice=all_of(rows.in_slice, rows.table.is_whole_row))
    try:
        scanned = execute_scans(plan_scans(whole_rows, requests, cache, MAX_DISTINCT_COUNTS), tracker, retries=False)
    except QueryFailed as failure:
        raise CannotVerify(without_examples(unverified(failure, [rows]).reason)) from None
    totals = [row for result in scanned.results.values() for row in result.rows or ()]
    if len({total[0] for total in totals}) > 1 or (tracker.queries and rows.table.has_changed()):
        raise CannotVerify(f"{rows.table.label} changed while it was read; take the profile again")
    save_cache(cache, scanned.cache_entries)
    return int(totals[0][0]), {
        field: {name: figure.of(value) for (name, figure), value in zip(figures.items(), total[1:], strict=True)}
        for (field, figures), total in zip(wanted.items(), totals[1:], strict=True)
    }


def _fields_of(rows: Rows) -> list[Field]:
    """Undeclared columns too. They count as sensitive."""
    declared = {field.column.lower() for field in rows.object.fields}
    others = [name for name, _ in rows.table.columns.parts if name.lower() not in declared]
    blank = rows.object.node.get("")
    return [
        *rows.object.walk(),
        *(Field(name, name, name, blank, rows.object.settings, is_sensitive=True) for name in others),
    ]


def _described(rows: Rows, field: Field) -> Json:
    column = {"name": field.path, "sensitive": field.is_sensitive}
    try:
        stored = rows.stored_type(field)
        figures_of(rows, field)
    except CannotVerify as why:
        return column | {"type": None, "reason": str(why)}
    if stored is None or is_from_text(stored) or is_parsed(field, stored):
        return column | {"type": field.logical_type or "string"}
    return column | {"type": stored.kind}
