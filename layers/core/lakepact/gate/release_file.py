"""Write the rows of a release, so that no value is changed or retyped without a word."""

from dataclasses import dataclass, field
from pathlib import Path

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import QueryFailed
from lakepact.errors import CannotVerify, Diagnostic, LakepactError
from lakepact.gate.release_columns import NOT_KEPT, ReleaseColumns, Risk
from lakepact.gate.reports import Column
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
class _Survey:
    widened: dict[Field, ColumnType] = field(default_factory=dict)
    notes: list[Diagnostic] = field(default_factory=list)


def write_release(engine: DuckDbEngine, rows: Rows) -> ReleaseFile:
    """Raises WouldChange, CannotVerify or QueryFailed."""
    usual, survey = ReleaseColumns(rows, {}), _Survey()
    units = [_lost_unit(rows.object.column(name), unit) for name, unit in rows.table.durations]
    try:
        path, count = engine.write_parquet(usual.query(is_guarded=True))
    except QueryFailed as failure:
        if NOT_KEPT not in failure.detail:
            raise
        survey = _survey(engine, rows, usual.risks)
        path, count = engine.write_parquet(ReleaseColumns(rows, survey.widened).query(is_guarded=False))
    merged = [
        _note(risk, f"the files disagree on the type of {risk.field.path}, and it is released as {risk.types[0]}")
        for risk in usual.risks
        if risk.is_merged
    ]
    described = engine.query(sql("DESCRIBE SELECT * FROM read_parquet({})", string(str(path)))).rows
    secrets = undeclared_names(rows.object.fields, rows.table.columns)
    secrets |= {field.column.lower() for field in rows.object.fields if field.holds_sensitive}
    columns = [Column(name, of, name.lower() in secrets) for name, of, *_ in described]
    return ReleaseFile(path, count, columns, [*survey.notes, *merged, *units])


def _lost_unit(column: Field, unit: str) -> Diagnostic:
    """A release can hold a duration only as a count, so the contract must say that it is one."""
    if all(field.logical_type != "integer" for field in column.walk()):
        raise CannotVerify(
            f"{column.path} is a duration in {unit}, and a release cannot keep the unit; "
            "declare it an integer to release the count, or convert it in a transform"
        )
    return Diagnostic(f"{column.path} is a duration, and is released as a count of {unit}", level="warning")


def _survey(engine: DuckDbEngine, rows: Rows, risks: list[Risk]) -> _Survey:
    def ask(aggregates: list[Sql]) -> list[int]:
        return list(engine.query(select(aggregates, rows.table.relation)).rows[0]) if aggregates else []

    changed = ask([rows.count(risk.changes(rows, risk.types[0])[0]) for risk in risks])
    rounded = ask([rows.count(risk.rounds(rows)) for risk in risks])
    survey, stuck = _Survey(), {}
    for risk, changed_rows, rounded_rows in zip(risks, changed, rounded, strict=True):
        usual, *wider = risk.types
        if not changed_rows:
            if rounded_rows:
                where = f"{risk.field.path} loses detail in {counted(rounded_rows, 'row')}"
                survey.notes.append(_note(risk, f"{where} to its declared type, {usual}"))
            continue
        verb = "may" if risk.is_merged else "would"
        finding = f"{risk.field.path} {verb} change in {counted(changed_rows, 'row')} as {usual}"
        if usual.is_container and not risk.is_merged:
            finding = f"{risk.field.path} does not have its declared shape in {counted(changed_rows, 'row')}"
        left = ask([rows.count(risk.changes(rows, each)[0]) for each in wider])
        if 0 in left:
            survey.widened[risk.field] = chosen = wider[left.index(0)]
            advice = "declare a physicalType to give every release the same type"
            survey.notes.append(_note(risk, f"{finding}, so it is released as {chosen}; {advice}"))
        else:
            stuck[risk.field] = (f"{finding}; {_advice(risk)}", _samples(engine, rows, risk))
    if stuck:
        raise WouldChange(stuck)
    return survey


def _advice(risk: Risk) -> str:
    if risk.is_merged:
        return "the files disagree on its type, so write them with one"
    if risk.types[0].is_container:
        return "declare its logicalType to have that checked"
    if len(risk.types) == 1:
        return "declare a physicalType that holds every value"
    rounding = {"number": "double", "timestamp": "timestamp", "time": "time"}.get(risk.field.logical_type or "")
    return "declare the physicalType string to keep the text" + (f", or {rounding} to round it" if rounding else "")


def _samples(engine: DuckDbEngine, rows: Rows, risk: Risk) -> tuple[Sample, ...]:
    is_changed, shown = risk.changes(rows, risk.types[0])
    sampler = Sampler(rows, [(risk.field, shown)])
    return sampler.read(engine.query(select([sampler.aggregate(is_changed)], rows.table.relation)).rows[0][0])


def _note(risk: Risk, message: str) -> Diagnostic:
    node = risk.field.node
    return node.remark(message, "warning") if node.pointer else Diagnostic(message, level="warning")
