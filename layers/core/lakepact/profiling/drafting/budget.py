"""What drafting costs on Athena, held to one budget for all the tables."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from lakepact.engines.engine import Engine
from lakepact.results.cost import dollars_for, in_dollars
from lakepact.results.runs import SuiteRun
from lakepact.runner.cost import CostTracker, query_over
from lakepact.sql.builder import Sql
from lakepact.sql.metric_query import Row
from lakepact.sql.table import Table

USUAL_PASSES = 2  # one scan tests the guesses. The samples, keys, dates and relationships read a few columns each
USUAL_QUERIES = 5


@dataclass
class Budget:
    limit: Decimal | None
    progress: Callable[[str], None] = lambda _: None
    dollars: Decimal = Decimal(0)
    bytes_scanned: int = 0

    @property
    def left(self) -> Decimal | None:
        return None if self.limit is None else self.limit - self.dollars

    def obstacle(self, size: int | None) -> str | None:
        """Why a billed table of this size is not read."""
        if self.limit is None or self.left is None:
            return None
        if size is None:
            return "its size is not known, so it cannot be held to the budget; draft it alone, with no --budget"
        if usual_cost(size) <= self.left:
            return None
        left = f"{in_dollars(self.left)} of the --budget of {in_dollars(self.limit)} is left"
        return f"reading it would cost about {in_dollars(usual_cost(size))}, and {left}"

    def query(self, engine: Engine, query: Sql, purpose: str, tables: Iterable[Table]) -> Sequence[Row]:
        """Raises QueryFailed, also if the query might cost more than is left."""
        tracker = CostTracker(engine, self.left if engine.capabilities.is_billed else None, self.progress)
        try:
            return tracker.execute(query_over(query, purpose, tables))
        finally:
            self.dollars += tracker.dollars
            self.bytes_scanned += tracker.bytes_scanned

    def count(self, run: SuiteRun) -> None:
        self.dollars += run.estimated_dollars or 0
        self.bytes_scanned += run.bytes_scanned or 0


def usual_cost(size: int) -> Decimal:
    return USUAL_PASSES * dollars_for(size) + (USUAL_QUERIES - USUAL_PASSES) * dollars_for(0)
