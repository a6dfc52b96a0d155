"""Athena's OpenCSVSerde reads a `date` column as days since 1970, and a `timestamp` column as milliseconds.

Each engine rewrites those numbers as ISO 8601 text. Athena cannot read a date that is written in any other way, so such
a cell gets a remark, which makes it fail `type`. A cell with no digit is left alone, as it may be a spelling of null.
"""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from lakepact.model.types import ColumnType
from lakepact.sql.builder import Sql, sql, string

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = "[+-]?[0-9]{1,18}"
_YEARS_1_TO_9999 = {"day": (-719_162, 2_932_896), "millisecond": (-62_135_596_800_000, 253_402_300_799_999)}


def epoch_units(serde: str, columns: Mapping[str, ColumnType]) -> dict[str, str]:
    """The unit of each column that holds such numbers."""
    units = {"date": "day", "timestamp": "millisecond"} if serde == "opencsvserde" else {}
    return {name: units[of.kind] for name, of in columns.items() if of.kind in units}


def as_iso(cell: str, unit: str | None) -> str:
    if unit is None or not re.search("[0-9]", cell):
        return cell
    first, last = _YEARS_1_TO_9999[unit]
    if not (re.fullmatch(_NUMBER, cell) and first <= int(cell) <= last):
        return cell + _remark(unit)
    moment = _EPOCH + timedelta(**{f"{unit}s": int(cell)})
    return str(moment.date()) if unit == "day" else moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def as_iso_on_athena(cell: Sql, unit: str | None) -> Sql:
    if unit is None:
        return cell
    number = sql("TRY_CAST({} AS BIGINT)", cell)
    if unit == "day":
        moment = sql("date_add('day', {}, DATE '1970-01-01')", number)
    else:  # in two steps, since date_add takes only 32 bits
        midnight = sql("date_add('day', {} / 86400000, TIMESTAMP '1970-01-01 00:00:00.000')", number)
        moment = sql("date_add('millisecond', {} % 86400000, {})", number, midnight)
    text = sql("CAST({} AS VARCHAR)", moment)
    return sql(
        "CASE WHEN regexp_like({0}, {1}) AND {2} BETWEEN {3} AND {4} THEN {5} "
        "WHEN regexp_like({0}, '[0-9]') THEN {0} || {6} ELSE {0} END",
        cell,
        string(rf"\A{_NUMBER}\z"),
        number,
        *_YEARS_1_TO_9999[unit],
        text if unit == "day" else sql("replace({}, ' ', 'T') || 'Z'", text),
        string(_remark(unit)),
    )


def _remark(unit: str) -> str:
    return f" (OpenCSVSerde needs {unit}s since 1970)"
