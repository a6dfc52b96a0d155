"""Measure a metric in each group of a rule's `groupBy`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from lakepact.checks.check import NONE_ALLOWED, Check
from lakepact.errors import CannotVerify
from lakepact.results.groups import MAX_GROUPS, TOO_MANY_GROUPS, Group, judge_groups, judge_no_groups
from lakepact.results.measurement import MASK, Measurement, Outcome, Unmeasured
from lakepact.sql.builder import FALSE, Sql, all_of, as_text, joined, named, select, sql, when
from lakepact.sql.group_keys import GroupKey
from lakepact.sql.metric_query import Grouping, MetricQuery, MetricState, Row, ScanAggregates, StandaloneQuery
from lakepact.sql.rows import Rows
from lakepact.sql.values.reading import NO_TEXT

_MAX_ROWS = MAX_GROUPS + 1  # the rows that the rule leaves out may make one more group
_LEFT_OUT = Measurement("no row of this group matches its `where`", None)


def in_groups(query: MetricQuery, check: Check, rows: Rows, keys: Sequence[GroupKey]) -> MetricQuery:
    """`query` measures all the rows. Raises CannotVerify if it cannot measure a group."""
    if isinstance(query, Unmeasured):
        return query
    if isinstance(query, Measurement):
        raise CannotVerify("`groupBy` does not apply, since this check is about the table and reads no rows")
    if isinstance(query, StandaloneQuery):
        raise CannotVerify(
            "`groupBy` needs a rule that takes one value from each row, or a query that only aggregates or filters "
            "{object}; for anything else, write the GROUP BY in a `failedRows` query"
        )
    if query.late_samples:  # they are taken now, since only then is it known which group each is of
        state = query.state and replace(query.state, aggregates=[*query.state.aggregates[:-1], query.late_samples])
        query = replace(query, aggregates=[*query.aggregates[:-1], query.late_samples], state=state, late_samples=None)
    if check.thresholds != NONE_ALLOWED:  # its samples might be of a group that is within the threshold
        query = replace(query, samples=None)
    grouped = _GroupedQuery(query, check, rows, keys)
    return grouped.without_keys() if any(key.is_sensitive and not key.periods for key in keys) else grouped.in_scan()


@dataclass(frozen=True)
class _GroupedQuery:
    """The engine gives a row for each group: its keys as text, the metric's aggregates, and how many rows it has."""

    whole: ScanAggregates
    check: Check
    rows: Rows
    keys: Sequence[GroupKey]

    def in_scan(self) -> ScanAggregates:
        whole, rows, keys = self.whole, self.rows, self.keys
        # Every aggregate of a scan is computed for each of its groups, so only a few groups can share one.
        shares = rows.dialect.prefers_one_scan and all(key.periods or key.is_partition for key in keys)
        values = [key.value if shares else named(rows.filtered(key.value)) for key in keys]
        return replace(
            whole,
            aggregates=self._aggregates,
            state=self._state(),
            grouping=Grouping(values, self._read, None if shares else _MAX_ROWS),
            read=lambda row: whole.read(row[:-1]) if row[-1] else _LEFT_OUT,
            is_sensitive=self._is_sensitive,
            follow_up=self._query_of_no_rows if whole.standalone else None,
            standalone=None,
            is_user_sql=whole.standalone is not None,
        )

    def without_keys(self) -> StandaloneQuery:
        """Groups by the sensitive keys without selecting them, so they never leave the engine."""
        whole, rows, values = self.whole, self.rows, [key.value for key in self.keys]
        texts = [NO_TEXT if key.is_sensitive and not key.periods else as_text(key.value) for key in self.keys]
        # The keys' named values must be computed, though the text of the select list does not use them.
        columns = replace(joined([*texts, *self._aggregates]), bindings=joined([*values, *self._aggregates]).bindings)
        query = select([columns], whole.joined or rows.table.relation, all_of(rows.in_slice, rows.is_counted))
        query = sql("{} GROUP BY {} LIMIT {}", query, joined(values), _MAX_ROWS)

        def read(returned: Sequence[Row]) -> Outcome:
            if isinstance(found := self._read(returned), StandaloneQuery):
                return Unmeasured("it has no rows, or a period with none; group a SQL rule by an open column instead")
            return found

        return StandaloneQuery(query, read, whole.samples, whole.offends, is_sensitive=self._is_sensitive)

    @property
    def _aggregates(self) -> list[Sql]:
        count, aggregates = self.rows.count(), self.whole.aggregates
        if self.whole.standalone:  # a user's expression may divide by the count of a group that has no row for it
            aggregates = [when(sql("{} > 0", count), aggregate) for aggregate in aggregates]
        return [*aggregates, count]

    @property
    def _is_sensitive(self) -> bool:
        return self.whole.is_sensitive or bool(self._period and self._period.is_sensitive)

    @cached_property
    def _period(self) -> GroupKey | None:
        return next((key for key in self.keys if key.periods), None)

    def _state(self) -> MetricState | None:
        whole = self.whole
        own = whole.state
        if own is None and self._period and not (whole.standalone or whole.joined):
            # A period is often one partition, and then there is nothing to merge.
            own = MetricState(whole.aggregates, lambda parts: parts[0] if len(parts) == 1 else None, False)
        if own is None:
            return None

        def merge(parts: Sequence[Row]) -> Row | None:
            counted = [part[:-1] for part in parts if part[-1]]
            merged = own.merge(counted) if counted else [None] * len(whole.aggregates)
            if merged is None:
                return None
            return [*([merged] if isinstance(merged, Sql) else merged), sum(part[-1] for part in parts)]

        return replace(own, aggregates=[*own.aggregates, self.rows.count()], merge=merge)

    def _read(self, returned: Sequence[Row]) -> Outcome | StandaloneQuery:
        found = [row for row in returned if row[-1]]
        gaps = self._empty_periods(found)
        if len(found) + len(gaps) > MAX_GROUPS:
            return Unmeasured(TOO_MANY_GROUPS)
        if found and not gaps:
            return self._judged(found, [], [])
        if (merged := self._merged_of_no_rows) is not None:
            return self._judged(found, gaps, merged)
        return StandaloneQuery(
            self._query_of_no_rows, lambda answer: self._judged(found, gaps, answer[0]), None, None, passes=0
        )

    @cached_property
    def _merged_of_no_rows(self) -> Row | None:
        """None for a SQL rule, which only the engine can work out. Any other metric with no state only counts."""
        whole = self.whole
        merged = whole.state.merge([]) if whole.state else [0] * len(whole.aggregates)
        return None if whole.standalone or isinstance(merged, Sql) else merged

    @property
    def _query_of_no_rows(self) -> Sql:
        return select(self.whole.aggregates, self.rows.table.relation, FALSE)

    def _empty_periods(self, found: Sequence[Row]) -> list[str]:
        """Between the first and the last that have rows. It stops where they are too many."""
        if not (self._period and (periods := self._period.periods)):
            return []
        at, calendar = self.keys.index(self._period), periods.calendar
        seen = {name for start in {row[at] for row in found} if (name := periods.name(start))}
        if not seen:
            return []
        span = calendar.between(min(seen, key=calendar.start), max(seen, key=calendar.start))
        return [*islice((period for period in span if period not in seen), MAX_GROUPS)]

    def _judged(self, found: Sequence[Row], gaps: Sequence[str], of_no_rows: Row) -> Outcome:
        width, groups = len(self.keys), []
        empty = self._measured(of_no_rows) if of_no_rows else None
        if isinstance(empty, Unmeasured):
            return empty
        for row in found:
            if isinstance(measured := self._measured(row[width:-1]), Unmeasured):
                return measured
            key = {
                key.name: None if text is None else key.read(text) for key, text in zip(self.keys, row, strict=False)
            }
            groups.append(self._group(Group(key, row[-1], measured)))
        if empty and not found:
            return judge_no_groups(self.check, empty)
        for period in gaps:
            key = {key.name: period if key.periods else None for key in self.keys}
            groups += [self._group(Group(key, 0, empty))] if empty else []
        return judge_groups(self.check, groups, has_periods=bool(self._period and not self._period.is_sensitive))

    def _measured(self, aggregates: Row) -> Outcome:
        measured = self.whole.read(aggregates)
        if isinstance(measured, StandaloneQuery):
            return Unmeasured("`groupBy` does not apply, since this check needs a second query for each group")
        return measured

    def _group(self, group: Group) -> Group:
        """With its period, and with its sensitive keys masked."""
        key = group.key | {key.name: MASK for key in self.keys if key.is_sensitive}
        period = self._period and key[self._period.name]
        if not (self._period and self._period.periods and isinstance(period, str) and period != MASK):
            return replace(group, key=key, recency=-(2**63))
        start = self._period.periods.calendar.start(period)
        return replace(group, key=key, period=period, recency=int(start.timestamp()))
