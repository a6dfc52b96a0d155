"""What the watch asks of a scan: each column's figures for each period, and for each segment of a period."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from lakepact.checks.metrics import QueryValue, Watch
from lakepact.errors import CannotVerify
from lakepact.model.fields import Field
from lakepact.model.user_sql import UserSql
from lakepact.results.measurement import Measurement
from lakepact.results.watch import MAX_CATEGORIES
from lakepact.sql.builder import TRUE, Sql, named, when
from lakepact.sql.group_keys import GroupKey, group_keys
from lakepact.sql.merging import state_of
from lakepact.sql.metric_query import MetricState, Row, ScanAggregates
from lakepact.sql.periods import Periods
from lakepact.sql.rows import AbsentColumn, Rows
from lakepact.sql.scan import ScanRequest
from lakepact.sql.statistics import Figure, category_counts, category_of, watched_figures

MAX_GROUPS = 200_000  # periods, or segments of periods


@dataclass(frozen=True)
class FigureRequest:
    """For the figures of one column, of the rows, or of one of the contract's aggregates."""

    request: ScanRequest  # grouped by the period if there is one, then by the segment if there is one
    read: Callable[[Row], dict[str, Any]]  # one group's aggregates, by the names of the figures
    column: str | None = None
    segment: GroupKey | None = None
    is_aggregate: bool = False
    # DuckDB would keep every value of an id in order to count each. So the scan only estimates how many values
    # there are, and a second scan counts this expression in the periods where they are few.
    category: Sql | None = None


def figure_requests(rows: Rows, watch: Watch, periods: Periods | None) -> Iterator[FigureRequest]:
    """Raises CannotVerify. A column that is absent is left out, since its own clause reports it."""
    restating = periods.columns if periods else ()
    fields = [field for field in watch.fields if field.parent or field.column.lower() not in restating]
    figures = {field: found for field in fields if (found := _if_present(rows, field))}
    keys = [periods.start] if periods else []
    # On DuckDB, an aggregate is computed for every grouping of a scan, so a scan of its own is the faster.
    max_rows = None if rows.dialect.prefers_one_scan or not periods else MAX_GROUPS
    count = {"rows": Figure(rows.count())}

    yield _request(count, keys, max_rows)
    for field, own in figures.items():
        category = category_of(rows, field)
        if category and rows.dialect.prefers_one_scan:
            own, category = own | {"categories": category_counts(rows, category)}, None
        elif category:
            own = own | {"estimate": Figure(rows.dialect.estimated_distinct(category), merge=partial(max, default=0))}
        yield replace(_request(own, keys, max_rows), column=field.path, category=category)
    for name, query in zip(watch.aggregate_names, watch.aggregates, strict=True):
        yield _of_aggregate(rows, name, query, keys, max_rows)
    for field in watch.segments:
        (segment,) = group_keys(rows, [field])
        if segment.periods:
            raise CannotVerify(f"{field.path} is the period, so it cannot also be one of the watch's segments")
        by_segment = [*keys, segment.value]
        yield replace(_request(count, by_segment, MAX_GROUPS), segment=segment)
        for other in (other for other in figures if other is not field):
            yield replace(_request(figures[other], by_segment, MAX_GROUPS), column=other.path, segment=segment)


def category_request(
    rows: Rows, first: FigureRequest, estimates: Mapping[str | None, float], periods: Periods | None
) -> FigureRequest | None:
    """The second scan's, given each period's estimate. Whether a period is counted depends on no other period."""
    few = [period for period, estimate in estimates.items() if estimate <= 3 * MAX_CATEGORIES]
    if first.category is None or not few:
        return None
    category = named(when(_is_among(periods, few) if len(few) < len(estimates) else TRUE, first.category))
    figures = {"categories": category_counts(rows, category)}
    return replace(_request(figures, first.request.group_by, first.request.max_rows), column=first.column)


def _is_among(periods: Periods | None, names: Collection[str | None]) -> Sql:
    return periods.is_in(names) if periods else TRUE


def _if_present(rows: Rows, field: Field) -> dict[str, Figure] | None:
    try:
        return watched_figures(rows, field)
    except AbsentColumn:
        return None


def _request(figures: Mapping[str, Figure], keys: Sequence[Sql], max_rows: int | None) -> FigureRequest:
    aggregates = [figure.sql for figure in figures.values()]
    state = state_of(aggregates, [figure.merge for figure in figures.values()])

    def read(row: Row) -> dict[str, Any]:
        return {name: figure.of(value) for (name, figure), value in zip(figures.items(), row, strict=True)}

    return FigureRequest(ScanRequest(aggregates, keys, state, max_rows=max_rows), read)


def _of_aggregate(rows: Rows, name: str, query: UserSql, keys: Sequence[Sql], max_rows: int | None) -> FigureRequest:
    from lakepact.sql.user.rules import query_value  # sqlglot is slow to import

    try:
        shared = query_value(rows, [rows], QueryValue(query), is_grouped=True)
    except CannotVerify as why:
        raise CannotVerify(f"the aggregate “{name}” cannot be used: {why}") from None
    if not isinstance(shared, ScanAggregates):
        functions = "count, sum, avg, min, max, stddev and variance"
        raise CannotVerify(f"the aggregate “{name}” must be one value, made with {functions}")
    if shared.is_sensitive:
        raise CannotVerify(f"the aggregate “{name}” could give away a sensitive or undeclared value; use counts")

    def read(row: Row) -> dict[str, Any]:
        if not isinstance(found := shared.read(row), Measurement):
            raise CannotVerify(f"the aggregate “{name}” is not a number")
        return {name: None if found.value is None else float(f"{float(found.value):.12g}")}

    # Any aggregate can be kept by partition while each period lies in one.
    state = shared.state or MetricState(shared.aggregates, _if_alone, always_merges=False)
    request = ScanRequest(
        shared.aggregates,
        keys,
        state if keys else shared.state,
        is_user_sql=True,
        may_store=lambda row: isinstance(shared.read(row), Measurement),
        max_rows=max_rows,
    )
    return FigureRequest(request, read, is_aggregate=True)


def _if_alone(partitions: Sequence[Row]) -> Row | None:
    return partitions[0] if len(partitions) == 1 else None
