"""Write the rows of a release, so that no value is changed or retyped silently."""

from dataclasses import dataclass, field
from pathlib import Path

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import QueryFailed
from lakepact.errors import CannotVerify, Diagnostic, LakepactError
from lakepact.gate.records import Column
from lakepact.gate.release_columns import VALUE_CHANGED, Conversion, ReleaseColumns
from lakepact.model.fields import Field
from lakepact.model.types import ColumnType
from lakepact.results.measurement import Sample
from lakepact.sql.builder import Sql, select, sql, string
from lakepact.sql.rows import Rows
from lakepact.sql.samples import Sampler
from lakepact.sql.user.views import undeclared_names
from lakepact.words import counted


@dataclass(frozen=True)
class ReleaseFile:
    path: Path
    rows: int
    columns: list[Column]
    notes: list[Diagnostic]  # on what was widened, merged or rounded


class WouldChange(LakepactError):
    """No type that the contract allows holds every value of some fields."""

    def __init__(self, fields: dict[Field, tuple[str, tuple[Sample, ...]]]) -> None:
        self.fields = fields  # each with the reason and samples


@dataclass
class _ChosenTypes:
    widened: dict[Field, ColumnType] = field(default_factory=dict)
    notes: list[Diagnostic] = field(default_factory=list)


def write_release(engine: DuckDbEngine, rows: Rows) -> ReleaseFile:
    """Raises WouldChange, CannotVerify or QueryFailed."""
    usual, chosen = ReleaseColumns(rows, {}), _ChosenTypes()
    units = [_lost_unit(rows.object.column(name), unit) for name, unit in rows.table.durations]
    try:
        path, count = engine.write_parquet(usual.query(is_guarded=True))
    except QueryFailed as failure:
        if VALUE_CHANGED not in failure.detail:
            raise
        chosen = _choose_types(engine, rows, usual.conversions)
        path, count = engine.write_parquet(ReleaseColumns(rows, chosen.widened).query(is_guarded=False))
    merged = [
        _note(
            conversion,
            f"the files disagree on the type of {conversion.field.path}, and it is released as {conversion.types[0]}",
        )
        for conversion in usual.conversions
        if conversion.is_merged
    ]
    described = engine.query(sql("DESCRIBE SELECT * FROM read_parquet({})", string(str(path)))).rows
    sensitive = undeclared_names(rows.object.fields, rows.table.columns)
    sensitive |= {field.column.lower() for field in rows.object.fields if field.holds_sensitive}
    columns = [Column(name, of, name.lower() in sensitive) for name, of, *_ in described]
    return ReleaseFile(path, count, columns, [*chosen.notes, *merged, *units])


def _lost_unit(column: Field, unit: str) -> Diagnostic:
    """A release can hold a duration only as a count, so the contract must say that it is one."""
    if all(field.logical_type != "integer" for field in column.walk()):
        raise CannotVerify(
            f"{column.path} is a duration in {unit}, and a release cannot keep the unit; "
            "declare it an integer to release the count, or convert it in a transform"
        )
    return Diagnostic(f"{column.path} is a duration, and is released as a count of {unit}", level="warning")


def _choose_types(engine: DuckDbEngine, rows: Rows, conversions: list[Conversion]) -> _ChosenTypes:
    def count(aggregates: list[Sql]) -> list[int]:
        return list(engine.query(select(aggregates, rows.table.relation)).rows[0]) if aggregates else []

    changed = count([rows.count(conversion.changes(rows, conversion.types[0])[0]) for conversion in conversions])
    rounded = count([rows.count(conversion.rounds(rows)) for conversion in conversions])
    chosen, unstorable = _ChosenTypes(), {}
    for conversion, changed_rows, rounded_rows in zip(conversions, changed, rounded, strict=True):
        usual, *wider = conversion.types
        if not changed_rows:
            if rounded_rows:
                where = f"{conversion.field.path} loses detail in {counted(rounded_rows, 'row')}"
                chosen.notes.append(_note(conversion, f"{where} to its declared type, {usual}"))
            continue
        verb = "may" if conversion.is_merged else "would"
        finding = f"{conversion.field.path} {verb} change in {counted(changed_rows, 'row')} as {usual}"
        if usual.is_container and not conversion.is_merged:
            finding = f"{conversion.field.path} does not have its declared shape in {counted(changed_rows, 'row')}"
        changed_by_wider = count([rows.count(conversion.changes(rows, of)[0]) for of in wider])
        if 0 in changed_by_wider:
            chosen.widened[conversion.field] = wide = wider[changed_by_wider.index(0)]
            advice = "declare a physicalType to give every release the same type"
            chosen.notes.append(_note(conversion, f"{finding}, so it is released as {wide}; {advice}"))
        else:
            unstorable[conversion.field] = (f"{finding}; {_advice(conversion)}", _samples(engine, rows, conversion))
    if unstorable:
        raise WouldChange(unstorable)
    return chosen


def _advice(conversion: Conversion) -> str:
    if conversion.is_merged:
        return "the files disagree on its type, so write them with one"
    if conversion.types[0].is_container:
        return "declare its logicalType to have that checked"
    if len(conversion.types) == 1:
        return "declare a physicalType that holds every value"
    rounding = {"number": "double", "timestamp": "timestamp", "time": "time"}.get(conversion.field.logical_type or "")
    return "declare the physicalType string to keep the text" + (f", or {rounding} to round it" if rounding else "")


def _samples(engine: DuckDbEngine, rows: Rows, conversion: Conversion) -> tuple[Sample, ...]:
    is_changed, shown = conversion.changes(rows, conversion.types[0])
    sampler = Sampler(rows, [(conversion.field, shown)])
    return sampler.read(engine.query(select([sampler.aggregate(is_changed)], rows.table.relation)).rows[0][0])


def _note(conversion: Conversion, message: str) -> Diagnostic:
    node = conversion.field.node
    return node.remark(message, "warning") if node.pointer else Diagnostic(message, level="warning")
