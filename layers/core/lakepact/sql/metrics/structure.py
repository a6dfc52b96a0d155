"""Metrics of a table's shape. Most need no query."""

import re
from dataclasses import replace
from fractions import Fraction

from lakepact.checks import metrics
from lakepact.errors import CannotVerify
from lakepact.model.fields import Field
from lakepact.model.types import ALL_NULL, ColumnType, parse_type
from lakepact.results.measurement import MAX_SAMPLES, Measurement, Outcome, Sample, Unmeasured
from lakepact.sql.builder import FALSE, TRUE, count_where, negated
from lakepact.sql.merging import state_of_counts
from lakepact.sql.metric_query import MetricQuery, Row, ScanAggregates, StandaloneQuery
from lakepact.sql.metrics.failing_rows import counting_offenders
from lakepact.sql.metrics.parse_hints import declared, hint
from lakepact.sql.metrics.registry import QueryContext, builds
from lakepact.sql.periods import periods_of
from lakepact.sql.rows import AbsentColumn, offending
from lakepact.sql.values.reading import is_from_text, is_parsed
from lakepact.words import counted, listed

_NOT_APPLICABLE = Unmeasured("", "not_applicable")


@builds(metrics.TablePresent)
def table_present(metric: metrics.TablePresent, context: QueryContext) -> MetricQuery:
    rows = context.rows
    # It joins the scan, since a table that is listed may still not be readable.
    found = Measurement.yes_or_no(f"read {rows.table.label}", holds=True)
    return ScanAggregates([rows.count()], lambda _: found, state=state_of_counts([rows.count()]))


@builds(metrics.RowCount)
def row_count(metric: metrics.RowCount, context: QueryContext) -> MetricQuery:
    rows = context.rows

    def read(row: Row) -> Outcome:
        return Measurement(f"it has {counted(row[0], 'row')}", Fraction(row[0]), rows=row[0], considered=row[0])

    return ScanAggregates([rows.count()], read, state=state_of_counts([rows.count()]))


@builds(metrics.UndeclaredColumns)
def undeclared_columns(metric: metrics.UndeclaredColumns, context: QueryContext) -> MetricQuery:
    rows = context.rows
    declared_names = {field.column.lower() for field in rows.object.fields}
    structs = [rows.table.columns, *(layout.columns for layout in rows.table.layouts)]
    extra = {name.lower(): name for struct in structs for name, _ in struct.parts if name.lower() not in declared_names}
    names = f": {listed(extra.values(), 20)}" if extra else ""
    return Measurement(f"it has {counted(len(extra), 'undeclared column')}{names}", Fraction(len(extra)))


@builds(metrics.ColumnFaults)
def column_faults(metric: metrics.ColumnFaults, context: QueryContext) -> MetricQuery:
    rows = context.rows
    names = [name.lower() for name, _ in rows.table.columns.parts]
    patterns = [".*".join(map(re.escape, name.split("*"))) for name in metric.forbidden]
    faults = [
        f"{name} is absent" for name in dict.fromkeys([*metric.required, *dict(metric.positions)]) if name not in names
    ]
    faults += [
        f"{name} is not allowed"
        for name in names
        if any(re.fullmatch(pattern, name) for pattern in patterns) or (metric.allowed and name not in metric.allowed)
    ]
    faults += [
        f"{name} is in position {names.index(name) + 1}"
        for name, position in metric.positions
        if name in names and names.index(name) + 1 != position
    ]
    for name, types in [(name, types) for name, types in metric.types if name in names]:
        field = rows.object.column(name)
        stored = rows.stored_type(field)
        if stored and is_from_text(stored) and not field.logical_type:
            raise CannotVerify(f"a text file has no column types; give {name} a logicalType")
        found, holds = _type_among(types, field, stored)
        faults += [] if holds else [f"{name} is {found}"]
    if len(names) < (metric.least or 0) or (metric.most is not None and len(names) > metric.most):
        faults.append(f"it has {counted(len(names), 'column')}")
    return Measurement(listed(faults, 20) or "its columns are as stated", Fraction(len(faults)))


@builds(metrics.MalformedLines)
def malformed_lines(metric: metrics.MalformedLines, context: QueryContext) -> MetricQuery:
    rows = context.rows

    def finding(count: int) -> str:
        return f"{counted(count, 'line')} {'is' if count == 1 else 'are'} not a whole row"

    if bad := rows.table.bad_lines:
        cause = f", and left out of the other checks: {bad.cause}" if bad.count else ""
        cause += f"; {counted(bad.titles, 'title line')} above the header" if bad.titles else ""
        cause += f"; {counted(bad.empty_rows, 'empty row')} skipped" if bad.empty_rows else ""
        return Measurement(finding(bad.count) + cause, Fraction(bad.count), samples=bad.first)
    if rows.table.is_whole_row == TRUE:
        return _NOT_APPLICABLE
    blank = rows.table.seemingly_blank

    def measured(count: int) -> Outcome:
        return Measurement(finding(count), Fraction(count))

    def read(row: Row) -> Outcome | StandaloneQuery:
        malformed, may_be_blank = row
        if not (blank and may_be_blank):
            return measured(malformed)
        return StandaloneQuery(
            blank.count_of_bad, lambda found: measured(malformed - may_be_blank + min(may_be_blank, found[0][0]))
        )

    counts = [count_where(negated(rows.table.is_whole_row)), count_where(blank.is_one if blank else FALSE)]
    return ScanAggregates(counts, read, state=state_of_counts(counts), follow_up=blank.count_of_bad if blank else None)


@builds(metrics.UnregisteredPartitions)
def unregistered_partitions(metric: metrics.UnregisteredPartitions, context: QueryContext) -> MetricQuery:
    rows = context.rows
    folders = rows.table.unregistered
    if folders is None:
        return _NOT_APPLICABLE
    if rows.table.projection_doubt and not folders:
        raise CannotVerify(rows.table.projection_doubt)
    fix = f": {listed(folders, 3)}. Athena does not read them; add the partitions to Glue" if folders else ""
    samples = tuple(Sample(file=folder) for folder in folders[:MAX_SAMPLES])
    finding = f"{counted(len(folders), 'folder')} with files outside every registered partition{fix}"
    return Measurement(finding, Fraction(len(folders)), samples=samples)


@builds(metrics.HasPeriod)
def has_period(metric: metrics.HasPeriod, context: QueryContext) -> MetricQuery:
    try:
        periods = periods_of(context.rows)
    except CannotVerify as why:
        raise CannotVerify(f"its period cannot be used: {why}") from None
    if periods is None:
        raise CannotVerify("it has a lakepact.grain but no date partition; name a column as its lakepact.period")
    return Measurement.yes_or_no(
        f"each row's {periods.calendar.grain} comes from {listed(periods.columns)}", holds=True
    )


@builds(metrics.ColumnPresent)
def column_present(metric: metrics.ColumnPresent, context: QueryContext) -> MetricQuery:
    rows, field = context.rows, metric.field
    try:
        stored = rows.stored_type(field)
    except AbsentColumn as absent:
        if absent.field is not field:
            raise
        return Measurement.yes_or_no(str(absent), holds=False)
    return Measurement.yes_or_no("it is there" if stored else "it is absent, and may be", holds=True)


@builds(metrics.OfDeclaredType)
def of_declared_type(metric: metrics.OfDeclaredType, context: QueryContext) -> MetricQuery:
    rows, field = context.rows, metric.field
    stored = rows.stored_type(field)
    if why := rows.mismatch(field):
        return Measurement.yes_or_no(why, holds=False)
    if stored is None:
        return Measurement("it is absent, and may be", Fraction(0))
    if is_from_text(stored) and field.logical_type is None:
        return Unmeasured(
            "a text file has no physical types; add a logicalType to have its values parsed", "not_enforced"
        )
    if stored.kind != "checked" and not is_parsed(field, stored):
        return Measurement(f"it is {'text' if is_from_text(stored) else stored}", Fraction(0))
    offends, shown = offending(rows, field, lambda value: value.is_misfit)
    metric_query = counting_offenders(rows, offends, [(field, shown)], f"a value that is not {declared(field)}")

    def read(row: Row) -> Outcome | StandaloneQuery:
        found = metric_query.read(row)
        if not isinstance(found, Measurement):
            return found
        values = [sample.get("value") or "" for sample in found.samples]
        return replace(found, finding=found.finding + hint(field, values, is_from_file=is_from_text(stored)))

    return replace(metric_query, read=read)


@builds(metrics.OfOneOfTypes)
def of_one_of_types(metric: metrics.OfOneOfTypes, context: QueryContext) -> MetricQuery:
    found, holds = _type_among(metric.names, metric.field, context.rows.stored_type(metric.field))
    return Measurement.yes_or_no(f"it is {found}", holds=holds)


def _type_among(names: tuple[str, ...], field: Field, stored: ColumnType | None) -> tuple[str, bool]:
    """The column's type in words, and whether it is one of those named."""
    if stored is None or stored == ALL_NULL or is_from_text(stored):
        # Text has no stored type, so its declared one answers; the field's `type` clause holds the values to that.
        logical = field.logical_type or "string"
        return f"read as {logical}", any(name == logical or _is_only(name, logical) for name in names)
    return str(stored), any(
        stored.belongs_to(name) if name in ("integer", "number") else parse_type(name).admits(stored) for name in names
    )


def _is_only(name: str, logical: str) -> bool:
    named = parse_type(name)
    return named.belongs_to(logical) and not (logical == "number" and named.belongs_to("integer"))
