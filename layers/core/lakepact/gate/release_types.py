"""The types that one value may be released as, and whether each would keep it as it is."""

from dataclasses import dataclass

from lakepact.model.date_formats import ISO_FORMATS, DateFormat
from lakepact.model.fields import Field
from lakepact.model.types import BIGINT, DOUBLE, FLOATS, INTEGER_RANGES, SURE_DIGITS, ColumnType
from lakepact.sql.builder import FALSE, Sql, all_of, any_of, is_null, is_set, named, sql, when
from lakepact.sql.dialect import Dialect
from lakepact.sql.values.parsing import Parts, fits
from lakepact.sql.values.reading import Value

_WIDE_FORMATS = ("u64", "i128", "u128")
_WHOLE = ColumnType("decimal", 38, 0)
_DECIMALS = tuple(ColumnType("decimal", 38, scale) for scale in (9, 18, 27, 36, 4, 0))
_NANOSECONDS = "_ns"


@dataclass(frozen=True)
class Stored:
    sql: Sql
    is_changed: Sql = FALSE
    is_rounded: Sql = FALSE  # as the contract asks, by declaring a type that rounds


def usable_type(physical: ColumnType | None, field: Field) -> ColumnType | None:
    """The physical type, if the field's parsed values can be stored as that."""
    if physical is None or physical.is_container or field.logical_type is None:
        return None
    belongs = physical.belongs_to(field.logical_type) or (field.admits_timestamps and physical.belongs_to("timestamp"))
    return physical if belongs or physical == ColumnType("decimal") else None


def candidate_types(field: Field, parsed: ColumnType, declared: ColumnType | None) -> tuple[ColumnType, ...]:
    """The usual type first, then those to fall back on if that would change a value."""
    is_whole = parsed.kind in INTEGER_RANGES
    if declared and (declared.kind in ("hugeint", "uhugeint") or declared == ColumnType("decimal")):
        return _DECIMALS if declared.kind == "decimal" and not is_whole else (_WHOLE,)  # Parquet has no such integer
    if declared and declared.kind != "timestamp":
        return (declared,)
    if is_whole:
        is_wide = field.node.get("logicalTypeOptions").get("format").text in _WIDE_FORMATS
        return (_WHOLE,) if is_wide else (BIGINT, _WHOLE)
    if parsed == DOUBLE:
        return (DOUBLE, *_DECIMALS)
    if parsed.kind == "timestamp" and not field.is_in_utc:
        parsed = ColumnType("timestamptz")  # without a zone, it would be read back as local time
    can_be_finer = parsed.kind.startswith("time") and not declared
    return (parsed, ColumnType(parsed.kind + _NANOSECONDS)) if can_be_finer else (parsed,)


def stored_as(field: Field, value: Value, wanted: ColumnType, dialect: Dialect, *, is_declared: bool) -> Stored:
    """A value that does not parse would become null, which is a change too."""
    if value.family == "number":
        template = "TRY_CAST({0} AS {2})"
        if value.digits and wanted.kind == "decimal":  # DuckDB wants the digits to fit before it applies an exponent
            template = f"coalesce({template}, TRY_CAST({{1}} AS {{2}}))"
        stored = named(sql(template, value.digits or value.typed, value.typed, dialect.type_name(wanted)))
        is_lost = all_of(is_set(value.typed), sql("NOT coalesce(isfinite(CAST({} AS DOUBLE)), FALSE)", stored))
        differs = _number_differs(value.digits, stored, wanted) if value.digits else FALSE
        may_round = is_declared and wanted.kind in FLOATS
    elif value.type.kind in ("date", "time", "timestamp"):
        stored, differs = _moment(field, value, wanted, dialect)
        is_lost = all_of(is_set(value.typed), is_null(stored))
        if wanted.kind == "date" and value.type.kind == "timestamp":
            is_lost = any_of(is_lost, _surely(sql("({} <> {})", stored, value.typed)))
        may_round = is_declared or wanted.kind == "date"
    else:
        return Stored(value.typed, value.is_misfit)
    if may_round:
        return Stored(stored, any_of(value.is_misfit, is_lost), differs)
    return Stored(stored, any_of(value.is_misfit, is_lost, differs))


def _surely(condition: Sql) -> Sql:
    return sql("coalesce({}, FALSE)", condition)


def _number_differs(digits: Sql, stored: Sql, wanted: ColumnType) -> Sql:
    """Rounding never moves a number by a factor of ten, so the significant digits alone tell."""
    written, kept = (
        sql("trim(regexp_replace(CAST({} AS VARCHAR), '[eE].*|[^0-9]', '', 'g'), '0')", number)
        for number in (digits, stored)
    )
    differs = sql("({} <> {})", written, kept)
    if wanted.kind in FLOATS:  # most numbers are short, and spared the comparison
        template = "(length({0}) > {1} OR contains({0}, 'e') OR contains({0}, 'E'))"
        differs = when(sql(template, digits, SURE_DIGITS[wanted.kind]), differs)
    return _surely(differs)


def _moment(field: Field, value: Value, wanted: ColumnType, dialect: Dialect) -> tuple[Sql, Sql]:
    """The stored value, and whether the text says more than that holds."""
    written = field.date_format if isinstance(field.date_format, DateFormat) else ISO_FORMATS[value.type.kind]
    if wanted.kind == "date":
        drops_time = value.type.kind == "date" and written.has("hour", "clock_hour")
        clock = Parts(value.shown, written, dialect).time()
        return sql("CAST({} AS DATE)", value.typed), _surely(fits(clock, "[1-9]", dialect)) if drops_time else FALSE
    long_text = named(when(fits(value.shown, "[0-9]{7}", dialect), value.shown))
    fraction = Parts(long_text, written, dialect).get("fraction")
    stored, digits = value.typed, 6
    if wanted.kind.endswith(_NANOSECONDS):
        extra = sql("rpad(coalesce(substr({}, 7, 3), ''), 3, '0')", fraction or sql("''"))
        spelled = sql("strftime({}, '%Y-%m-%d %H:%M:%S.%f')", value.typed)
        if value.type.kind == "time":
            spelled = sql("strftime(DATE '2000-01-01' + {}, '%H:%M:%S.%f')", value.typed)
        stored, digits = sql("TRY_CAST({} || {} AS {})", spelled, extra, dialect.type_name(wanted)), 9
    elif wanted.kind == "timestamptz":
        stored = sql("timezone('UTC', CAST({} AS TIMESTAMP))", value.typed)
    if wanted.kind in ("time", "time_ns") and written.has("year", "short_year", "month", "day"):
        return named(stored), is_set(value.typed)
    return named(stored), _surely(sql("rtrim(substr({}, {}), '0') <> ''", fraction, digits + 1)) if fraction else FALSE
