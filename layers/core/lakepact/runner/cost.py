"""Every query of a run passes here, to be counted and held to the suite's budget."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from lakepact.engines.engine import Engine, LimitReached, QueryFailed
from lakepact.results.cost import dollars_for, in_dollars, over_budget
from lakepact.sql.builder import Sql
from lakepact.sql.metric_query import Row


@dataclass(frozen=True)
class PlannedQuery:
    sql: Sql
    doing: str
    most_bytes: Callable[[], int | None]  # None if nothing is known. Finding out may cost calls


@dataclass
class CostTracker:
    engine: Engine
    budget: Decimal | None
    progress: Callable[[str], None]
    queries: list[str] = field(default_factory=list)
    bytes_scanned: int = 0
    dollars: Decimal = Decimal(0)

    def execute(self, planned: PlannedQuery) -> Sequence[Row]:
        """Raises QueryFailed."""
        if self.budget is not None:
            most = planned.most_bytes()
            if why := over_budget(None if most is None else self.dollars + dollars_for(most), self.budget):
                raise LimitReached(f"a query was not started after {in_dollars(self.dollars)} was spent", why)
        self.progress(planned.doing)
        self.queries.append(planned.sql.text)
        try:
            answer = self.engine.query(planned.sql)
        except QueryFailed as failure:
            self._count(failure.bytes_scanned)
            raise
        self._count(answer.bytes_scanned)
        return answer.rows

    def _count(self, bytes_scanned: int | None) -> None:
        if bytes_scanned is not None:
            self.bytes_scanned += bytes_scanned
            self.dollars += dollars_for(bytes_scanned)
