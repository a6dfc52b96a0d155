"""The table of builders: for each metric, the one function that writes its query."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from lakepact.checks.check import Check
from lakepact.checks.metrics import Metric
from lakepact.model.fields import SchemaObject
from lakepact.sql.builder import Sql
from lakepact.sql.metric_query import MetricQuery
from lakepact.sql.rows import Rows


@dataclass(frozen=True)
class QueryContext:
    check: Check
    rows: Rows  # of the check's own object
    rows_of: Callable[[SchemaObject], Rows]  # opens any of the metric's `objects`
    arrivals_until: datetime | None  # files and commits that arrived later do not count
    group_keys: Sequence[Sql] = ()  # of the check's `groupBy`, for a metric that compares rows with each other


AnyMetric = TypeVar("AnyMetric", bound=Metric)
Builder = Callable[[AnyMetric, QueryContext], MetricQuery]

BUILDERS: dict[type[Metric], Builder[Any]] = {}


def builds(*kinds: type[AnyMetric]) -> Callable[[Builder[AnyMetric]], Builder[AnyMetric]]:
    """Registers a builder for exactly these classes. A subclass does not inherit it."""

    def register(builder: Builder[AnyMetric]) -> Builder[AnyMetric]:
        for kind in kinds:
            if BUILDERS.setdefault(kind, builder) is not builder:
                raise TypeError(f"{kind.__name__} has a builder already")
        return builder

    return register
