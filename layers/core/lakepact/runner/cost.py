"""Count what each query of a run costs, and hold the run to its budget."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from lakepact.engines.engine import Consumer, Engine, LimitReached, QueryFailed, StreamingEngine
from lakepact.model.fields import SchemaObject
from lakepact.results.cost import dollars_for, in_dollars, over_budget
from lakepact.sql.builder import Sql
from lakepact.sql.metric_query import Row
from lakepact.sql.table import Table


@dataclass(frozen=True)
class PlannedQuery:
    sql: Sql
    purpose: str
    max_bytes: Callable[[], int | None]  # None if it is not known. A function, since finding out may list files
    consumer: Consumer | None = None  # takes the rows as they arrive, in place of the caller


@dataclass
class CostTracker:
    """The only way from a run to its engine."""

    engine: Engine
    budget: Decimal | None
    progress: Callable[[str], None]
    queries: list[str] = field(default_factory=list)
    bytes_scanned: int = 0
    dollars: Decimal = Decimal(0)

    def execute(self, planned: PlannedQuery) -> Sequence[Row]:
        """Raises QueryFailed."""
        if self.budget is not None:
            cost = max_dollars([planned])
            if why := over_budget(None if cost is None else self.dollars + cost, self.budget):
                raise LimitReached(f"a query was not started after {in_dollars(self.dollars)} was spent", why)
        self.progress(planned.purpose)
        self.queries.append(planned.sql.text)
        try:
            if planned.consumer and isinstance(self.engine, StreamingEngine):
                result = self.engine.stream(planned.sql, planned.consumer)
            else:
                result = self.engine.query(planned.sql)
        except QueryFailed as failure:
            self._count(failure.bytes_scanned)
            raise
        self._count(result.bytes_scanned)
        return result.rows

    def _count(self, bytes_scanned: int | None) -> None:
        if bytes_scanned is not None:
            self.bytes_scanned += bytes_scanned
            self.dollars += dollars_for(bytes_scanned)


def query_over(query: Sql, purpose: str, tables: Iterable[Table], passes: int = 1) -> PlannedQuery:
    """One that reads each table `passes` times for each time that its text names the table."""
    by_name = {table.relation.text: table for table in tables}
    reads = [table for name, table in by_name.items() for _ in range(max(1, query.text.count(name)))]
    return PlannedQuery(query, purpose, lambda: (size := bytes_in(reads)) and size * passes)


def budget_of(schema_object: SchemaObject, engine: Engine) -> Decimal | None:
    budget = schema_object.settings.values.get("budget")
    return budget.number if budget and engine.capabilities.is_billed else None


def max_dollars(queries: Iterable[PlannedQuery]) -> Decimal | None:
    sizes = [query.max_bytes() for query in queries]
    return None if None in sizes else sum((dollars_for(size or 0) for size in sizes), Decimal(0))


def bytes_in(tables: Iterable[Table]) -> int | None:
    """The most that one pass over each can read."""
    listings = [table.partition_listing() for table in tables]
    return None if None in listings else sum(listing.size for listing in listings if listing)
