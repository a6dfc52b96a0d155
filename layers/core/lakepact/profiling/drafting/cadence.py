"""Find a table's period, and how old its newest row may be, from the days on which it has rows."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from itertools import pairwise

from lakepact.model.settings import Grain
from lakepact.profiling.drafting import names
from lakepact.profiling.drafting.columns import DraftColumn
from lakepact.profiling.drafting.draft import Cadence, Draft
from lakepact.profiling.drafting.reader import TableReader
from lakepact.sql.builder import Sql, sql
from lakepact.sql.periods import periods_of

MAX_CANDIDATES = 4
_RECENT_DAYS = 90  # with rows. A table's early history often has another rhythm
_MIN_DAYS = 3
_MIN_DATED_SHARE = 0.95  # of the rows, in the past. A column of due dates has more in the future

# The number of each day's period, and the least share of the periods that must have rows. Weekdays are 71% of days.
_GRAINS: dict[Grain, tuple[Callable[[date], int], float]] = {
    "day": (date.toordinal, 0.6),
    "week": (lambda day: (day.toordinal() - 1) // 7, 0.8),
    "month": (lambda day: 12 * day.year + day.month, 0.8),
}


def find_cadence(draft: Draft, reader: TableReader) -> Cadence | None:
    """A date partition is the period. Otherwise it is the likeliest column whose dates come regularly."""
    rows, today = reader.rows, reader.rows.as_of.date()
    partition = periods_of(rows)
    in_partition = partition.columns if partition else ()
    dated = [column for column in draft.columns if column.is_dated and not column.is_sensitive]
    dated = [column for column in dated if names.rank_as_period(column.name) is not None]
    dated.sort(key=lambda column: (column.name.lower() not in in_partition, names.rank_as_period(column.name)))
    if not (dated := dated[:MAX_CANDIDATES]) or not draft.rows:
        return None
    aggregates = [rows.dialect.counts_of(_day_of(column, reader)) for column in dated]
    (counts,) = reader.query(rows.select(aggregates), "looking for its period")
    for column, found in zip(dated, counts, strict=True):
        by_day = {date.fromisoformat(day): count for day, count in json.loads(found or "{}").items()}
        days = _recent_days(by_day, today, draft.rows)
        if days and (grain := _grain_of(days)):
            is_period = not partition or partition.columns == (column.name.lower(),)
            return _cadence(column, grain, days, today, is_period=is_period)
    return None


def _day_of(column: DraftColumn, reader: TableReader) -> Sql:
    template = "CASE WHEN {0} BETWEEN DATE '1900-01-01' AND DATE '2999-01-01' THEN CAST({0} AS DATE) END"
    return sql(template, reader.value(column).typed)


def _recent_days(by_day: Mapping[date, int], today: date, rows: int) -> list[date]:
    past = sorted(day for day in by_day if day <= today + timedelta(days=1))  # it is tomorrow in some zones
    return past[-_RECENT_DAYS:] if sum(by_day[day] for day in past) >= _MIN_DATED_SHARE * rows else []


def _grain_of(days: Sequence[date]) -> Grain | None:
    for grain, (number_of, least_share) in _GRAINS.items():
        numbers = {*map(number_of, days)}
        if len(numbers) >= least_share * (max(numbers) - min(numbers) + 1) and (grain == "day" or len(numbers) > 2):
            return grain
    return None


def _cadence(column: DraftColumn, grain: Grain, days: Sequence[date], today: date, *, is_period: bool) -> Cadence:
    """The limit is the longest recent gap and one day more, since a day's rows are often loaded on the next."""
    if len(days) < _MIN_DAYS:
        return Cadence(column, grain, is_period, None, is_stale=False)
    gap = max((later - earlier).days for earlier, later in pairwise(days))
    age = (today - days[-1]).days
    is_stale = age > 2 * gap + 1
    usual = {"day": gap, "week": max(gap, 7), "month": max(gap, 31) * 2}[grain]  # a month's rows may bear its first day
    return Cadence(column, grain, is_period, (usual if is_stale else max(usual, age)) + 1, is_stale)
