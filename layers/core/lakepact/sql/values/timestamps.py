"""Exact tests on times. The engines keep microseconds, so the digits after those are carried beside them, as text.

With no zero at their end, such digits sort as the fractions that they stand for.
"""

import re
from fractions import Fraction

from lakepact.checks.constraints import Comparison
from lakepact.model.types import TIME, TIMESTAMP, ColumnType
from lakepact.sql.builder import Sql, named, sql, string
from lakepact.sql.dialect import Dialect

NO_DIGITS = string("")


def _finer_digits(written: str) -> str:
    found = re.search(r"[.,][0-9]{6}([0-9]+)", written)
    return found[1].rstrip("0") if found else ""


def finer_digits_of(written: str) -> Sql:
    """The digits after the microseconds, in a time that a contract states."""
    return string(_finer_digits(written))


def finer_seconds_of(written: str) -> Fraction:
    return Fraction(f"0.000000{_finer_digits(written)}")


def nanoseconds_of(stored: Sql) -> Sql:
    """The finer digits of a column that is stored in nanoseconds, which only DuckDB reads."""
    digits = sql("lpad(CAST((epoch_ns({}) % 1000 + 1000) % 1000 AS VARCHAR), 3, '0')", stored)
    return named(sql("coalesce(rtrim({}, '0'), '')", digits))


def _padded(value: Sql, length: int) -> Sql:
    text = sql("CAST({} AS VARCHAR)", value)
    return sql("rpad({0} || CASE WHEN strpos({0}, '.') = 0 THEN '.' ELSE '' END, {1}, '0')", text, length)


def in_full(timestamp: Sql, finer: Sql) -> Sql:
    """Text that sorts as the instants do."""
    return sql("({} || {})", _padded(timestamp, len("2000-01-01 00:00:00.000000")), finer)


def without_padding(text: str) -> str:
    """An engine's text of a time or a UTC timestamp, without the zeros and the zone that only some engines write."""
    return re.sub(r"(\.[0-9]*[1-9])0*$|\.0+$", r"\1", text.removesuffix("+00").removesuffix(" UTC"))


def between_microseconds(value: Sql, finer: Sql, of: ColumnType, dialect: Dialect) -> Sql:
    """With 5 for its sixth digit if it has finer ones. Beside a time of five digits, that compares as it does."""
    plain, form = (TIME, "00:00:00.00000") if of == TIME else (TIMESTAMP, "2000-01-01 00:00:00.00000")
    start = _padded(sql("CAST({} AS {})", value, dialect.type_name(plain)), len(form))
    template = "CASE WHEN {} <> '' THEN CAST({} || '5' AS {}) ELSE {} END"
    return sql(template, finer, start, dialect.type_name(of), value)


def compare_instants(one: tuple[Sql, Sql], comparison: Comparison, other: tuple[Sql, Sql]) -> Sql:
    """Each side is a value and its finer digits."""
    coarse, fine = (sql("({} {} {})", left, Sql(comparison), right) for left, right in zip(one, other, strict=True))
    if one[1] == other[1] == NO_DIGITS:
        return coarse
    return sql("CASE WHEN {} = {} THEN {} ELSE {} END", one[0], other[0], fine, coarse)


def instant_key(value: Sql, finer: Sql) -> Sql:
    """Text that is equal for equal instants."""
    return named(sql("(CAST({} AS VARCHAR) || '+' || {})", value, finer))
