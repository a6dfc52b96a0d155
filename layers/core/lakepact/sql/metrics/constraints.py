"""For each constraint, the condition under which a value breaks it."""

from collections import defaultdict
from datetime import UTC, datetime
from typing import assert_never

from lakepact.checks import constraints as wants
from lakepact.checks.constraints import Comparison, Constraint
from lakepact.documents.node import exact_number
from lakepact.errors import CannotVerify
from lakepact.model.timestamps import read_moment, read_time
from lakepact.model.types import INTEGER_RANGES, TIME, TIMESTAMP
from lakepact.sql.builder import FALSE, TRUE, Sql, all_of, any_of, is_in, is_set, negated, sql, string
from lakepact.sql.dialect import Dialect
from lakepact.sql.values.numbers import compare_number, compared, is_among_numbers, is_multiple
from lakepact.sql.values.parsing import FALSE_WORDS, TRUE_WORDS, Parts
from lakepact.sql.values.reading import Value
from lakepact.sql.values.timestamps import NO_DIGITS, compare_instants, finer_digits_of

# Timestamps beyond these are clamped or skipped, since Python cannot hold them.
EARLIEST, LATEST = datetime(1, 1, 2, tzinfo=UTC), datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)


def violates(value: Value, constraint: Constraint, dialect: Dialect) -> Sql:
    if isinstance(constraint, wants.NotNull):
        is_stand_in = is_among(value, constraint.stand_ins, dialect) if constraint.stand_ins else FALSE
        return any_of(all_of(value.is_reachable, value.is_null), all_of(is_set(value.typed), is_stand_in))
    return all_of(is_set(value.typed), negated(_holds(value, constraint, dialect)))


def _holds(value: Value, constraint: Constraint, dialect: Dialect) -> Sql:
    match constraint:
        case wants.NotNull() | wants.IsNull():
            return TRUE if isinstance(constraint, wants.NotNull) else FALSE
        case wants.AllOf(parts):
            return all_of(*(_holds(value, part, dialect) for part in parts))
        case wants.Bound(comparison, limit):
            return compare(value, comparison, limit, dialect)
        case wants.MultipleOf(step):
            return is_multiple(expecting(value, "number"), step, dialect)
        case wants.AcceptedValues(values, wanted):
            return is_among(value, values, dialect) if wanted else negated(is_among(value, values, dialect))
        case wants.Size(comparison, limit, "characters"):
            return compared(sql("length({})", _as_text(value)), comparison, sql("{}", limit))
        case wants.Size(comparison, limit):
            return compared(dialect.size(expecting(value, "array").typed), comparison, sql("{}", limit))
        case wants.UniqueItems():
            return compared(dialect.distinct_size(expecting(value, "array").typed), "=", dialect.size(value.typed))
        case wants.Matches(patterns, how_many):
            found = [dialect.matches(_as_text(value), pattern) for pattern in patterns]
            return {"all": all_of(*found), "any": any_of(*found), "none": negated(any_of(*found))}[how_many]
        case wants.WrittenAs(written):
            found_parts = Parts(value.shown if value.is_misfit != FALSE else _as_text(value), written, dialect)
            return all_of(found_parts.fits, is_set(sql("TRY_CAST({} AS DATE)", found_parts.date())))
        case wants.ValidJson():
            return dialect.is_json(expecting(value, "text").typed)
        case _:
            assert_never(constraint)


def expecting(value: Value, *families: str) -> Value:
    if value.family not in families:
        fix = "; declare its logicalType, so that it is parsed" if value.family == "text" else ""
        wanted = " or ".join({"moment": "date or timestamp"}.get(family, family) for family in families)
        raise CannotVerify(f"this check is for values of type {wanted}, and the column is {value.type}{fix}")
    return value


def _as_text(value: Value) -> Sql:
    """Both engines write integers and dates alike."""
    if value.type.kind in (*INTEGER_RANGES, "date") or value.type.scale == 0:
        return sql("CAST({} AS VARCHAR)", value.typed)
    return expecting(value, "text").typed


def timestamp_literal(moment: datetime, dialect: Dialect) -> Sql:
    return sql("CAST({} AS {})", string(moment.replace(tzinfo=None).isoformat(" ")), dialect.type_name(TIMESTAMP))


def as_timestamp(value: Value, dialect: Dialect) -> Sql:
    return value.typed if value.type == TIMESTAMP else sql("CAST({} AS {})", value.typed, dialect.type_name(TIMESTAMP))


def _comparable(value: Value, dialect: Dialect) -> Sql:
    expecting(value, "text", "number", "moment", "time", "boolean")
    return as_timestamp(value, dialect) if value.family == "moment" else value.typed


def _literal(value: Value, text: str, dialect: Dialect) -> Sql | None:
    """The text as a value of the column's type, if it is one."""
    if value.family == "moment":
        if moment := read_moment(text, value.timezone):
            return timestamp_literal(moment, dialect)
        local = read_moment(text)  # 9999-12-31 in New York ends in a year that Python lacks
        return dialect.utc_of_local(timestamp_literal(local, dialect), string(value.timezone)) if local else None
    if value.family == "time":
        time = read_time(text)
        return None if time is None else sql("CAST({} AS {})", string(time.isoformat()), dialect.type_name(TIME))
    if value.family == "boolean":
        return TRUE if text.lower() in TRUE_WORDS else FALSE if text.lower() in FALSE_WORDS else None
    return string(text)


def _finer(value: Value, text: str) -> Sql:
    return finer_digits_of(text) if value.family in ("moment", "time") else NO_DIGITS


def compare(value: Value, comparison: Comparison, limit: str, dialect: Dialect) -> Sql:
    number = exact_number(limit)
    if number is not None and value.family in ("number", "text"):  # as text, 10 would be less than 9
        return compare_number(expecting(value, "number"), comparison, number, dialect)
    return compare_with_text(value, comparison, limit, dialect)


def compare_with_text(value: Value, comparison: Comparison, limit: str, dialect: Dialect) -> Sql:
    literal = None if value.family == "number" else _literal(value, limit, dialect)
    if literal is None:
        raise CannotVerify(f"{limit!r} cannot be compared with a column of type {value.type}")
    return compare_instants((_comparable(value, dialect), value.finer), comparison, (literal, _finer(value, limit)))


def is_among(value: Value, texts: tuple[str, ...], dialect: Dialect) -> Sql:
    """A text that is no value of the column's type matches nothing."""
    if value.family == "number":
        return is_among_numbers(value, [number for number in map(exact_number, texts) if number is not None], dialect)
    comparable, by_finer = _comparable(value, dialect), defaultdict[Sql, list[Sql]](list)
    for text in texts:
        by_finer[_finer(value, text)] += filter(None, [_literal(value, text, dialect)])
    return any_of(
        *(
            all_of(is_in(comparable, literals), TRUE if finer == value.finer else compared(value.finer, "=", finer))
            for finer, literals in by_finer.items()
        )
    )
