"""Find an object's period in its table, and write the SQL that gives each row's."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from lakepact.errors import CannotVerify
from lakepact.model.fields import Field
from lakepact.model.periods import Calendar
from lakepact.model.settings import Grain
from lakepact.model.types import TIMESTAMP
from lakepact.sql.builder import FALSE, TRUE, Sql, any_of, as_text, identifier, is_in, is_null, named, sql, string
from lakepact.sql.dialect import Dialect
from lakepact.sql.rows import Rows
from lakepact.sql.values.reading import Value

_DATE_KEYS = (("year", "month", "day"), ("yyyy", "mm", "dd"), ("y", "m", "d"))
_HOUR_KEYS = ("hour", "hr", "hh", "h")
_DATE = r"(19|20)\d\d[-/_]?(0[1-9]|1[0-2])[-/_]?(0[1-9]|[12]\d|3[01])"
_ISO_DATE = r"\d{4}-\d\d-\d\d"
_HOUR = r"[-/_T ]?([01]\d|2[0-3])(:?\d\d){0,2}"
_UTC = ("UTC", "Etc/UTC")


@dataclass(frozen=True)
class Periods:
    """How the rows of one table fall into periods."""

    calendar: Calendar
    start: Sql  # of a row's period, or null: a date, or for an hour a timestamp in UTC. Pass it through `select`
    columns: tuple[str, ...]  # that it comes from, as the table spells them but in lower case
    is_sensitive: bool  # so a period's name is a sensitive value

    def name(self, start: str | None) -> str | None:
        """Of the period whose `start` an engine has cast to this text."""
        if start is None or self.calendar.grain != "hour":
            return start
        return self.calendar.period_at(datetime.fromisoformat(start).replace(tzinfo=UTC))

    def newest_first(self, periods: Collection[str | None]) -> list[str | None]:
        """None, which stands for the rows with no period, comes last."""
        return [*sorted(filter(None, periods), key=self.calendar.start, reverse=True), *[None] * (None in periods)]

    def is_in(self, periods: Collection[str | None]) -> Sql:
        """True in the rows of these periods. An engine may not prune partitions by it."""
        names = sorted(filter(None, periods))
        if self.calendar.grain == "hour":
            starts = [sql("TIMESTAMP {}", string(f"{self.calendar.start(name):%F %T}")) for name in names]
        else:
            starts = [sql("DATE {}", string(name)) for name in names]
        return any_of(is_in(self.start, starts), is_null(self.start) if None in periods else FALSE)


def periods_of(rows: Rows) -> Periods | None:
    """None if the table has no period. Raises CannotVerify if what the contract says of it cannot be used."""
    field, keys = rows.object.period, [key.lower() for key in rows.table.partition_columns]
    if field and field.column.lower() in keys and field.logical_type not in ("date", "timestamp"):
        return _of_key(rows, field.column.lower()) or _of_field(rows, field)
    if field:
        return _of_field(rows, field)
    if whole := next(filter(None, (_of_key(rows, key) for key in keys)), None):
        return whole
    keys = partition_keys(rows)
    parts = next((names for names in _DATE_KEYS if {*names[:2]} <= {*keys}), None)
    return _of_date_parts(rows, parts[: 3 if parts[2] in keys else 2]) if parts else None


def partition_keys(rows: Rows) -> list[str]:
    """In lower case. A file that is not in the lake yet has those that its contract declares."""
    declared = [field.column for field in rows.object.fields if field.node.get("partitioned").value is True]
    return [key.lower() for key in rows.table.partition_columns or declared]


def _of_field(rows: Rows, field: Field) -> Periods:
    value = rows.value(field)
    if value.family != "moment":
        fix = "; if it holds dates, declare it with `logicalType: date`" if value.family == "text" else ""
        raise CannotVerify(f"{field.path} is {value.type}, and a period needs a date or a timestamp{fix}")
    calendar, columns = Calendar.of(rows.object.settings), [field.lineage[0].column.lower()]
    if value.type.kind == "date":
        return _of_day(rows, value.typed, columns, is_sensitive=field.is_sensitive and bool(field.node.members))
    start = _start_of_instant(value, calendar, rows.dialect)
    return Periods(calendar, start, (*columns,), field.is_sensitive and bool(field.node.members))


def _of_key(rows: Rows, key: str) -> Periods | None:
    """Of a partition key that holds whole dates. Text is judged by most of its values, so one odd folder is no bar."""
    field, stored = rows.object.column(key), rows.table.columns.find(key)
    if stored is None:
        return None
    if field.logical_type in ("date", "timestamp") or stored[1].kind.startswith(("date", "timestamp")):
        return _of_field(rows, field)
    values = [value for value in _values_of(rows, key) if value]

    def mostly(form: str) -> bool:
        return 2 * sum(bool(re.fullmatch(form, value)) for value in values) > len(values)

    text = as_text(identifier(stored[0]))
    if mostly(_ISO_DATE):
        return _of_day(rows, sql("CASE WHEN length({0}) = 10 THEN TRY_CAST({0} AS DATE) END", text), [key])
    if not mostly(f"{_DATE}({_HOUR})?"):
        return None
    digits = named(sql("translate({}, '-/_T :', '')", text))
    day = _date(*(sql("substr({}, {}, {})", digits, *span) for span in ((1, 4), (5, 2), (7, 2))))
    return _of_day(rows, day, [key], hour=sql("substr({}, 9, 2)", digits) if mostly(_DATE + _HOUR) else None)


def _values_of(rows: Rows, key: str) -> Collection[str | None]:
    if key in rows.table.folder_values:
        return rows.table.folder_values[key]
    listing = rows.table.partition_listing()
    for at, listed in enumerate(listing.keys if listing else ()):
        if listing and listed.value == identifier(key):
            return {partition.values[at] for partition in listing.partitions}
    return ()


def _of_date_parts(rows: Rows, keys: Sequence[str]) -> Periods:
    year, month, *day = (_text_of_key(rows, key) for key in keys)
    if day:
        return _of_day(rows, _date(year, month, day[0]), keys)
    return _of_day(rows, _date(year, month, string("1")), keys, finest="month")


def _text_of_key(rows: Rows, key: str) -> Sql:
    return as_text(identifier(key) if rows.table.partition_columns else rows.value(rows.object.column(key)).typed)


def _date(year: Sql, month: Sql, day: Sql) -> Sql:
    return sql("TRY_CAST({} || '-' || {} || '-' || {} AS DATE)", year, month, day)


def _of_day(
    rows: Rows,
    day: Sql,
    columns: Sequence[str],
    *,
    hour: Sql | None = None,
    finest: Grain = "day",
    is_sensitive: bool = False,
) -> Periods:
    """A date is in no zone. An hour in a folder's name is taken as local time."""
    calendar, dialect = Calendar.of(rows.object.settings, finest), rows.dialect
    if finest == "month" and calendar.grain != "month":
        raise CannotVerify(f"the table is partitioned by month, so it has no {calendar.grain}s; set lakepact.period")
    if calendar.grain == "hour" and hour is None:
        keys = partition_keys(rows)
        key = next((key for key in keys if key in _HOUR_KEYS), None)
        if not (key and {*columns} <= {*keys}):
            raise CannotVerify(f"{columns[-1]} holds dates, which have no hours; name a timestamp as lakepact.period")
        hour, columns = _text_of_key(rows, key), [*columns, key]
    declared = (field for field in rows.object.fields if field.column.lower() in columns)
    is_sensitive = is_sensitive or any(field.is_sensitive for field in declared)
    day = _in_range(named(day))
    if calendar.grain != "hour" or hour is None:
        return Periods(calendar, _truncated(day, calendar), (*columns,), is_sensitive)
    minutes = sql("CASE WHEN {0} BETWEEN 0 AND 23 THEN 60 * {0} END", named(sql("TRY_CAST({} AS INTEGER)", hour)))
    start = named(dialect.plus_minutes(sql("CAST({} AS {})", day, dialect.type_name(TIMESTAMP)), minutes))
    if calendar.timezone not in _UTC:
        start = named(dialect.utc_of_local(start, string(calendar.timezone)))
    return Periods(calendar, start, (*columns,), is_sensitive)


def _start_of_instant(value: Value, calendar: Calendar, dialect: Dialect) -> Sql:
    instant = _in_range(value.typed)

    def in_zone(zone: str) -> Sql:
        return instant if zone in _UTC else named(dialect.local_of_utc(instant, string(zone)))

    local = in_zone(calendar.timezone)
    if calendar.grain == "hour":  # not every zone is a whole number of hours from UTC
        return named(dialect.plus_minutes(sql("date_trunc('minute', {})", instant), sql("-minute({})", local)))
    if value.is_date_only not in (TRUE, FALSE) and value.timezone != calendar.timezone:
        local = sql("CASE WHEN {} THEN {} ELSE {} END", value.is_date_only, in_zone(value.timezone), local)
    elif value.is_date_only == TRUE:
        local = in_zone(value.timezone)
    return _truncated(sql("CAST({} AS DATE)", local), calendar)


def _truncated(day: Sql, calendar: Calendar) -> Sql:
    if calendar.grain == "day":
        return named(day)
    return named(sql("CAST(date_trunc({}, {}) AS DATE)", string(calendar.grain), day))


def _in_range(moment: Sql) -> Sql:
    """Placeholders such as 0001-01-01 and 9999-12-31 are in no period."""
    return named(sql("CASE WHEN {0} >= DATE '1000-01-01' AND {0} < DATE '9999-01-01' THEN {0} END", moment))
