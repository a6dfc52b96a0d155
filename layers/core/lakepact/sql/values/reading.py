"""One stored value, read as its field declares it."""

from dataclasses import dataclass, replace
from functools import partial

from lakepact.model.fields import SCALAR_TYPES, Field
from lakepact.model.types import ALL_NULL, FLOATS, INTEGER_RANGES, TIMESTAMP, VARCHAR, ColumnType
from lakepact.sql.builder import (
    FALSE,
    TRUE,
    Sql,
    all_of,
    any_of,
    is_in,
    is_null,
    is_set,
    named,
    negated,
    sql,
    string,
    when,
)
from lakepact.sql.dialect import Dialect
from lakepact.sql.table import ANY, TEXT
from lakepact.sql.values.parsing import in_common_form, in_utc, parse, trimmed
from lakepact.sql.values.timestamps import NO_DIGITS, instant_key, nanoseconds_of

NO_TEXT = sql("CAST(NULL AS VARCHAR)")


@dataclass(frozen=True)
class Value:
    typed: Sql  # null if the value is, or if it does not parse. Timestamps are in UTC, with no zone.
    type: ColumnType
    is_null: Sql
    shown: Sql  # as text, for a sample
    identity: Sql  # equal for equal values, short of what `digits` tells apart
    is_misfit: Sql = FALSE  # not null, and not of the declared type
    is_reachable: Sql = TRUE  # its parent is not null
    digits: Sql | None = None
    is_date_only: Sql = FALSE
    timezone: str = "UTC"
    finer: Sql = NO_DIGITS  # of a time: the digits after its microseconds

    @property
    def family(self) -> str:
        """Values of one family can be compared."""
        kind = self.type.kind
        if kind in INTEGER_RANGES or kind in (*FLOATS, "decimal"):
            return "number"
        return {"varchar": "text", "date": "moment", "timestamp": "moment"}.get(kind, kind)


def is_parsed(field: Field, stored: ColumnType) -> bool:
    is_text = stored == TEXT or stored.belongs_to("string")
    return is_text and field.logical_type in SCALAR_TYPES and field.logical_type != "string"


def mismatch(field: Field, stored: ColumnType) -> str | None:
    """Why a column of the stored type is not what the field declares."""
    logical, physical = field.logical_type, field.physical_type
    if stored in (TEXT, ANY, ALL_NULL) or stored.kind == "checked":
        return None if stored != TEXT or logical in (None, *SCALAR_TYPES) else f"text, not of type {logical}"
    belongs = (
        logical is None
        or stored.belongs_to(logical)
        or is_parsed(field, stored)
        or (field.admits_timestamps and stored.belongs_to("timestamp"))
        or (logical == "string" and stored.kind == "binary" and physical == stored)  # ODCS has no type for bytes
    )
    if not belongs:
        return f"{stored}, which is not of type {logical}"
    if physical and not physical.admits(stored) and not is_from_text(stored):
        return f"{stored}, not {field.node.get('physicalType').text}"
    return None


def is_from_text(stored: ColumnType) -> bool:
    return stored in (TEXT, ANY) or any(is_from_text(part) for _, part in stored.parts)


def interpret(field: Field, stored: Sql, of: ColumnType, dialect: Dialect) -> Value:
    if of.kind == "checked":
        shape = sql("({}).misfit", stored)
        inner = _scalar_or_container(field, sql("({}).value", stored), of.parts[1][1], dialect, blank_is_null=False)
        if field.date_format:
            inner = _either(inner, interpret(replace(field, date_format=None), sql("({}).iso", stored), TEXT, dialect))
        return replace(
            inner,
            is_null=all_of(inner.is_null, is_null(shape)),
            is_misfit=any_of(inner.is_misfit, is_set(shape)),
            shown=sql("coalesce({}, {})", shape, inner.shown),
        )
    if of == ALL_NULL:
        stored, of = NO_TEXT, TEXT
    return _scalar_or_container(field, stored, of, dialect, blank_is_null=of == TEXT)


def _either(one: Value, other: Value) -> Value:
    typed = named(sql("coalesce({}, {})", one.typed, other.typed))
    return replace(
        one,
        typed=typed,
        type=one.type if one.type == other.type else TIMESTAMP,
        identity=_identity(typed, one.finer),
        is_null=all_of(one.is_null, other.is_null),
        is_misfit=any_of(one.is_misfit, other.is_misfit),
        shown=sql("coalesce({}, {})", one.shown, other.shown),
    )


def _scalar_or_container(field: Field, stored: Sql, of: ColumnType, dialect: Dialect, *, blank_is_null: bool) -> Value:
    if of != TEXT and not of.belongs_to("string"):
        return as_stored(stored, of, field, dialect)
    text = stored if of in (TEXT, VARCHAR) else sql("CAST({} AS VARCHAR)", stored)
    spellings = [*field.settings.texts("nullValues")] if of == TEXT else []
    if not is_parsed(field, of):
        text = _unless_among(text, spellings)
        return Value(text, VARCHAR, is_null(text), text, text)
    spellings += [""] * blank_is_null
    if (common := in_common_form(text, field, dialect)) is None:
        return _parsed(field, text, spellings, dialect)
    other = _parsed(field, named(when(is_null(common), text)), spellings, dialect)
    typed = named(sql("coalesce({}, {})", common, other.typed))
    text_or = partial(sql, "CASE WHEN {} THEN {} ELSE {} END", is_set(common), text)
    return replace(
        other,
        typed=typed,
        identity=_identity(typed, other.finer),
        is_null=all_of(is_null(common), other.is_null),
        shown=text_or(other.shown),
        digits=other.digits and text_or(other.digits),
    )


def _unless_among(text: Sql, spellings: list[str]) -> Sql:
    return named(when(negated(is_in(text, map(string, spellings))), text))


def _identity(typed: Sql, finer: Sql) -> Sql:
    return typed if finer == NO_DIGITS else instant_key(typed, finer)


def _parsed(field: Field, untrimmed: Sql, spellings: list[str], dialect: Dialect) -> Value:
    text = _unless_among(named(trimmed(untrimmed, dialect)), spellings)
    parsed = parse(text, field, dialect)
    return Value(
        parsed.value,
        parsed.type,
        is_null(text),
        text,
        _identity(parsed.value, parsed.finer),
        is_misfit=all_of(is_set(text), is_null(parsed.value)),
        digits=parsed.digits,
        is_date_only=TRUE if parsed.type.kind == "date" else parsed.is_date_only,
        timezone=field.timezone,
        finer=parsed.finer,
    )


def as_stored(stored: Sql, of: ColumnType, field: Field, dialect: Dialect) -> Value:
    shown = sql("CAST({} AS VARCHAR)", stored)
    value = Value(stored, of, is_null(stored), shown, stored, timezone=field.timezone)
    if of.in_nanoseconds:
        stored, finer = named(dialect.without_nanoseconds(stored, of)), nanoseconds_of(stored)
        value = replace(value, typed=stored, finer=finer if dialect.name == "duckdb" else NO_DIGITS)
    match of.kind:
        case "timestamp":
            local = sql("CAST({} AS {})", stored, dialect.type_name(TIMESTAMP))
            return replace(value, typed=in_utc(local, field, dialect))
        case "timestamptz":
            return replace(value, typed=dialect.utc_of_instant(stored), type=TIMESTAMP)
        case "date":
            return replace(value, is_date_only=TRUE)
        case "real" | "double":
            return replace(value, shown=dialect.scientific_text(stored, of))
        case "array":
            return replace(value, shown=sql("CAST({} AS VARCHAR) || ' items'", dialect.size(stored)))
        case "struct" | "map" | "binary":  # a struct may hold fields that are not declared, or that are sensitive
            return replace(value, shown=when(is_set(stored), string(f"({of.kind})")))
    return value
