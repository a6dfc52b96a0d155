"""Take the profile of one suite's data, on whichever engine reads it."""

from lakepact.contracts.compiler import Contract, Suite
from lakepact.errors import CannotVerify
from lakepact.formats import Json
from lakepact.model.fields import Field
from lakepact.model.timestamps import iso
from lakepact.profiling.aggregate_query import AggregateQuery
from lakepact.profiling.statistics import figures_of
from lakepact.results.masking import masked_path, sensitive_keys, without_sensitive_folders
from lakepact.results.reports import FORMAT_VERSION, identity
from lakepact.results.runs import SuiteRun
from lakepact.results.verdicts import ClauseResult
from lakepact.runner.suite import RunContext
from lakepact.sql.rows import Rows
from lakepact.sql.values.reading import is_from_text, is_parsed


def take_profile(contract: Contract, suite: Suite, run_context: RunContext) -> Json:
    """Raises CannotVerify if the data cannot be read, and Unavailable if asking again may work."""

    def masked(reason: str) -> str:
        run = SuiteRun(suite.name, run_context.as_of, [ClauseResult("", "", "unverified", reason=reason)])
        return without_sensitive_folders(run, [suite.object]).clauses[0].reason or ""

    try:
        engine = run_context.engine_for(run_context.target_of(suite.object))
        rows = run_context.rows(engine, suite.object)
        survey = AggregateQuery(engine, rows, run_context, contract.id)
        columns = {field: _described(rows, field) for field in _fields_of(rows)}
        found = survey.measure({field: figures_of(rows, field) for field, each in columns.items() if each["type"]})
    except CannotVerify as why:
        raise CannotVerify(masked(str(why))) from None
    table = rows.table
    return {
        "format_version": FORMAT_VERSION,
        "contract": identity(contract),
        "suite": suite.name,
        "taken_at": iso(run_context.as_of),
        "target": masked_path(table.label, sensitive_keys([suite.object])),
        "engine": engine.name,
        "snapshot": table.snapshot and {"kind": table.snapshot.kind, "id": table.snapshot.id},
        "slice": suite.object.slice.text if suite.object.slice else None,
        "bytes_scanned": survey.bytes_scanned,
        "rows": survey.row_count,
        "bad_lines": table.bad_lines.count if table.bad_lines else None,
        "columns": [
            column | (found[field] if field in found else {"reason": masked(column["reason"])})
            for field, column in columns.items()
        ],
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
