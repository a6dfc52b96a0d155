"""Take the profile of one object's data, on whichever engine reads it."""

from collections.abc import Mapping
from dataclasses import replace

from lakepact.contracts.compiler import Contract, Suite
from lakepact.engines.engine import QueryFailed
from lakepact.errors import CannotVerify
from lakepact.formats import Json
from lakepact.model.fields import Field
from lakepact.model.timestamps import iso
from lakepact.results.masking import FolderMask, without_examples
from lakepact.results.profiles import Profile, ProfiledColumn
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
from lakepact.sql.statistics import Figure, profile_figures
from lakepact.sql.values.reading import is_from_text, is_parsed

# In one query. Trino plans a stage for each exact distinct count, and refuses a query of more than 150 stages.
MAX_DISTINCT_COUNTS = 40


def take_profile(contract: Contract, suite: Suite, run_context: RunContext) -> Profile:
    """Raises CannotVerify if the data cannot be read, and Unavailable if asking again may work."""
    mask = FolderMask([suite.object])
    try:
        engine = run_context.engine_for(suite.object)
        rows = run_context.rows(engine, suite.object)
        fields = _fields_of(rows)
        wanted, unreadable = _figures_by_field(rows, fields)
        tracker = CostTracker(
            engine, budget_of(suite.object, engine), lambda _: run_context.progress(f"{suite.name}: profiling")
        )
        cache = run_context.load_cache(engine, "profile", contract.id, suite.name, rows.table.label)
        row_count, found = _measure(rows, wanted, cache, tracker)
    except CannotVerify as why:
        raise CannotVerify(mask.reason(str(why))) from None
    columns = [
        ProfiledColumn(name=field.path, sensitive=field.is_sensitive, type=_type_name(rows, field), **found[field])
        if field in found
        else ProfiledColumn(
            name=field.path, sensitive=field.is_sensitive, type=None, reason=mask.reason(unreadable[field])
        )
        for field in fields
    ]
    return Profile(
        contract=identity(contract),
        suite=suite.name,
        taken_at=iso(run_context.as_of),
        target=mask.path(rows.table.label),
        engine=engine.name,
        snapshot=rows.table.snapshot,
        slice=suite.object.slice.text if suite.object.slice else None,
        bytes_scanned=tracker.bytes_scanned if engine.capabilities.is_billed else None,
        rows=row_count,
        bad_lines=rows.table.bad_lines.count if rows.table.bad_lines else None,
        columns=columns,
    )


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
    """The declared fields, then the undeclared columns, which count as sensitive."""
    declared = {field.column.lower() for field in rows.object.fields}
    others = [name for name, _ in rows.table.columns.parts if name.lower() not in declared]
    blank = rows.object.node.get("")
    return [
        *rows.object.walk(),
        *(Field(name, name, name, blank, rows.object.settings, is_sensitive=True) for name in others),
    ]


def _figures_by_field(rows: Rows, fields: list[Field]) -> tuple[dict[Field, dict[str, Figure]], dict[Field, str]]:
    """What to measure of each field that can be read, and the reason for each that cannot."""
    figures, reasons = {}, {}
    for field in fields:
        try:
            figures[field] = profile_figures(rows, field)
        except CannotVerify as why:
            reasons[field] = str(why)
    return figures, reasons


def _type_name(rows: Rows, field: Field) -> str:
    """Text has the type that it is parsed as."""
    stored = rows.stored_type(field)
    if stored is None or is_from_text(stored) or is_parsed(field, stored):
        return field.logical_type or "string"
    return stored.kind
