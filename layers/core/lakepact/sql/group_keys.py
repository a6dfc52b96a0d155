"""The keys of a rule's `groupBy`: the SQL that groups rows, and how to read it alike from either engine."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from lakepact.errors import CannotVerify
from lakepact.model.fields import Field
from lakepact.model.types import INTEGER_RANGES
from lakepact.results.breakdowns import KeyValue
from lakepact.results.measurement import MASK
from lakepact.sql.builder import Sql, named
from lakepact.sql.periods import Periods, partition_keys, periods_of
from lakepact.sql.rows import AbsentColumn, Rows
from lakepact.sql.samples import MAX_LENGTH
from lakepact.sql.values.numbers import number_key
from lakepact.sql.values.reading import Value
from lakepact.sql.values.timestamps import NO_DIGITS, in_full, without_padding
from lakepact.words import did_you_mean

_LARGEST_EXACT_IN_JSON = 2**53


@dataclass(frozen=True)
class GroupKey:
    name: str
    value: Sql  # of a row. Pass it through `select`
    read: Callable[[str], KeyValue]  # takes the value cast to text
    is_sensitive: bool
    periods: Periods | None = None  # if it is the object's period
    is_partition: bool = False


def group_keys(rows: Rows, fields: Sequence[Field]) -> list[GroupKey]:
    """Raises CannotVerify if the rows cannot be grouped by these columns."""
    try:
        found = {field: periods for field in fields if (periods := _periods_named_by(rows, field))}
        parts = {column for periods in found.values() for column in periods.columns}  # such as its year and month
        return [
            GroupKey(field.path, found[field].start, found[field].name, found[field].is_sensitive, found[field])
            if field in found
            else _key_of(rows, field)
            for field in fields
            if field in found or field.parent or field.column.lower() not in parts
        ]
    except AbsentColumn as absent:
        near = did_you_mean(
            absent.field.path, [field.path for field in rows.object.walk() if field is not absent.field]
        )
        why = (
            str(absent) if absent.field.node.members or not near else f"there is no column {absent.field.path!r}{near}"
        )
        raise CannotVerify(f"`groupBy` cannot be applied: {why}") from None
    except CannotVerify as why:
        raise CannotVerify(f"`groupBy` cannot be applied: {why}") from None


def _periods_named_by(rows: Rows, field: Field) -> Periods | None:
    """Of the partition keys `year`, `month` and `day`, the last stands for the period."""
    if period := rows.object.period:
        return periods_of(rows) if field.path.lower() == period.path.lower() else None
    column = field.column.lower()
    if field.parent or column not in partition_keys(rows):
        return None
    periods = periods_of(rows)
    return periods if periods and periods.columns[-1] == column else None


def _key_of(rows: Rows, field: Field) -> GroupKey:
    value = rows.value(field, of_any_type=True)
    if value.family not in ("text", "number", "moment", "time", "boolean"):
        raise CannotVerify(f"{field.path} is {value.type}; group by a column of single values")
    key, read = _spelling(rows, value)
    is_partition = field.parent is None and field.column.lower() in map(str.lower, rows.table.partition_columns)
    return GroupKey(field.path, named(key), read, field.holds_sensitive, is_partition=is_partition)


def as_key_value(text: str, value: Value) -> KeyValue:
    """A number or a boolean that was cast to text, as JSON shows it."""
    return {"number": _number, "boolean": _boolean}.get(value.family or "", str)(text)


def _spelling(rows: Rows, value: Value) -> tuple[Sql, Callable[[str], KeyValue]]:
    if value.family == "number":
        is_whole = value.type.kind in INTEGER_RANGES
        return value.typed if is_whole else number_key(value, rows.dialect), _number
    if value.family == "boolean":
        return value.typed, _boolean
    if value.family != "text":
        in_full_digits = in_full(value.typed, value.finer) if value.family == "moment" else value.identity
        return value.typed if value.finer == NO_DIGITS else in_full_digits, _moment
    lines = rows.table.bad_lines
    # After a stray quote, a field holds the rest of its line and the start of a later one.
    may_leak = lines and lines.may_span_lines and any(field.holds_sensitive for field in rows.object.fields)
    return value.typed, lambda text: MASK if may_leak and re.search("[\r\n]", text) else text[:MAX_LENGTH]


def _boolean(text: str) -> KeyValue:
    return text == "true"


def _number(text: str) -> KeyValue:
    """As text where JSON would not keep it exactly."""
    exact = Decimal(text)
    if not exact.is_finite():
        return str(exact)
    if exact == exact.to_integral_value() and abs(exact) <= _LARGEST_EXACT_IN_JSON:
        return int(exact)
    is_exact = abs(exact) <= _LARGEST_EXACT_IN_JSON and Decimal(repr(float(exact))) == exact
    return float(exact) if is_exact else f"{exact:f}" if abs(exact.adjusted()) < 40 else str(exact)


def _moment(text: str) -> str:
    """A date, a time of day, or an instant in UTC."""
    short = without_padding(text)
    return f"{short.replace(' ', 'T')}Z" if " " in short else short
