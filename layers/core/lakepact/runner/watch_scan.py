"""Measure the watch's figures in an object's scan, and gather them into a load for each period."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from lakepact.checks.metrics import Watch
from lakepact.engines.engine import QueryFailed
from lakepact.errors import CannotVerify
from lakepact.model.periods import Calendar
from lakepact.model.timestamps import iso
from lakepact.results.measurement import MASK
from lakepact.results.watch import Step
from lakepact.runner.cache import Entries, StateCache
from lakepact.runner.cost import CostTracker
from lakepact.runner.scan_execution import TooManyRows, execute_scans
from lakepact.runner.scan_plan import RequestResult, plan_scans
from lakepact.sql.periods import Periods, periods_of
from lakepact.sql.rows import Rows
from lakepact.sql.scan import ScanRequest
from lakepact.sql.watch import MAX_GROUPS, FigureRequest, category_request, figure_requests
from lakepact.watch.loads import ColumnFigures, Figures, Load
from lakepact.watch.timeline import local_time

MAX_SEGMENT_VALUES = 100  # of one column
_HISTOGRAMS_PER_QUERY = 16  # DuckDB's time grows with the cube of their number


@dataclass
class _Group:
    """The figures of a period, or of one segment of it, while they are gathered."""

    rows: int = 0
    columns: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    aggregates: dict[str, float | None] = field(default_factory=dict)
    segments: dict[str, dict[str, "_Group"]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(_Group)))

    def add(self, request: FigureRequest, figures: dict[str, Any]) -> None:
        if request.column is not None:
            self.columns[request.column] |= figures
        elif request.is_aggregate:
            self.aggregates |= figures
        else:
            self.rows = figures["rows"]

    def figures(self) -> Figures:
        return Figures(rows=self.rows, columns={name: _column(found) for name, found in self.columns.items()})


def _column(found: dict[str, Any]) -> ColumnFigures:
    if found.pop("estimate", 0) and found.get("categories") is None:
        found["categories"] = {}
    if found.get("fractions"):
        found["categories"] = None
    return ColumnFigures(**found)


@dataclass(frozen=True)
class WatchScan:
    clause_id: str
    metric: Watch
    rows: Rows
    step: Step
    periods: Periods | None
    parts: Mapping[str, FigureRequest]  # by the name of the request

    @staticmethod
    def of(clause_id: str, metric: Watch, rows: Rows, *, is_delivery: bool = False) -> "WatchScan":
        """Raises CannotVerify."""
        periods = None if is_delivery else periods_of(rows)
        if periods and periods.is_sensitive:
            raise CannotVerify(f"the period, {periods.columns[-1]}, is sensitive, and every finding would name one")
        step: Step = periods.calendar.grain if periods else "delivery" if is_delivery else "run"
        parts = {f"{clause_id}\0{at}": part for at, part in enumerate(figure_requests(rows, metric, periods))}
        return WatchScan(clause_id, metric, rows, step, periods, parts)

    @property
    def requests(self) -> dict[str, ScanRequest]:
        return {name: part.request for name, part in self.parts.items()}

    @property
    def calendar(self) -> Calendar:
        return self.periods.calendar if self.periods else Calendar.of(self.rows.object.settings)

    def loads(
        self, scanned: Mapping[str, RequestResult], tracker: CostTracker, cache: StateCache
    ) -> tuple[dict[str, Load], Entries]:
        """By period, and what to cache. With no periods, one load is named by the as-of time.

        Raises CannotVerify or QueryFailed.
        """
        groups: dict[str | None, _Group] = defaultdict(_Group)
        self._gather(self.parts, scanned, groups)
        entries = [scanned[name].cache_entries for name in self.parts]
        later = [*self._category_requests(groups)]
        for start in range(0, len(later), _HISTOGRAMS_PER_QUERY):
            batch = dict(later[start : start + _HISTOGRAMS_PER_QUERY])
            plan = plan_scans(self.rows, {name: part.request for name, part in batch.items()}, cache)
            counted = execute_scans(plan, tracker)
            self._gather(batch, counted.results, groups)
            entries += counted.cache_entries.values()
        loads = {period: self._load(period, group) for period, group in groups.items() if period is not None}
        return loads, {key: entry for own in entries for key, entry in own.items()}

    @cached_property
    def _columns_read(self) -> dict[str, list[str]]:
        watch = self.metric
        return {
            name: [field.path for field in watch.fields if field.column.lower() in query.columns_read]
            for name, query in zip(watch.aggregate_names, watch.aggregates, strict=True)
        }

    def _category_requests(self, groups: Mapping[str | None, _Group]) -> Iterator[tuple[str, FigureRequest]]:
        for name, part in self.parts.items():
            if part.category and part.column is not None:
                own = {period: group.columns[part.column] for period, group in groups.items()}
                estimates = {period: math.inf if of.get("fractions") else of["estimate"] for period, of in own.items()}
                if request := category_request(self.rows, part, estimates, self.periods):
                    yield name, request

    def _gather(
        self, parts: Mapping[str, FigureRequest], scanned: Mapping[str, RequestResult], groups: dict[str | None, _Group]
    ) -> None:
        for name, part in parts.items():
            if failure := scanned[name].failure:
                raise _explained(failure, part)
            width = len(part.request.group_by)
            for row in scanned[name].rows or ():
                group = groups[self.periods.name(row[0]) if self.periods else iso(self.rows.as_of)]
                if part.segment:
                    value = None if row[width - 1] is None else part.segment.read(row[width - 1])
                    if value is None or value == MASK:  # its share is among the column's own figures
                        continue
                    group = group.segments[part.segment.name][
                        str(value).lower() if isinstance(value, bool) else str(value)
                    ]
                group.add(part, part.read(row[width:]))

    def _load(self, period: str, group: _Group) -> Load:
        if wide := next((name for name, values in group.segments.items() if len(values) > MAX_SEGMENT_VALUES), None):
            raise CannotVerify(f"{wide} has over {MAX_SEGMENT_VALUES} values, which is too many for `segments`")
        return Load(
            period=period,
            local_time=local_time(self.calendar.start(period) if self.periods else self.rows.as_of, self.calendar),
            rows=group.rows,
            columns=group.figures().columns,
            aggregates=group.aggregates,
            columns_read=self._columns_read,
            segments={
                name: {value: values[value].figures() for value in sorted(values)}
                for name, values in group.segments.items()
            },
        )


def _explained(failure: QueryFailed, part: FigureRequest) -> Exception:
    if not isinstance(failure, TooManyRows):
        return failure
    if part.segment:
        return CannotVerify(f"{part.segment.name} has too many values for `segments`")
    return CannotVerify(f"the table has over {MAX_GROUPS:,} periods; choose a longer lakepact.grain")
