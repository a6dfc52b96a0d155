"""Ask questions of a drafted table, whose columns are read as the draft declares them."""

from collections.abc import Sequence
from dataclasses import dataclass

from lakepact.engines.engine import Engine
from lakepact.profiling.drafting.budget import Budget
from lakepact.profiling.drafting.columns import DraftColumn
from lakepact.sql.builder import Sql, as_text, named, sql
from lakepact.sql.metric_query import Row
from lakepact.sql.rows import Rows
from lakepact.sql.values.numbers import identity_of
from lakepact.sql.values.reading import Value

MAX_FETCHED_ROWS = 20_000


@dataclass(frozen=True)
class TableReader:
    """Its methods raise QueryFailed or CannotVerify."""

    engine: Engine
    rows: Rows
    budget: Budget

    def value(self, column: DraftColumn) -> Value:
        return self.rows.value(self.rows.object.column(column.name))

    def identity(self, column: DraftColumn) -> Sql:
        return named(identity_of(self.value(column), self.rows.dialect))

    def query(self, query: Sql, purpose: str) -> Sequence[Row]:
        return self.budget.query(self.engine, query, f"{self.rows.object.name}: {purpose}", [self.rows.table])

    def first_rows(self, columns: Sequence[DraftColumn], purpose: str) -> Sequence[Row]:
        """As text that is equal for equal values."""
        texts = self.rows.select(as_text(self.identity(column)) for column in columns)
        return self.query(sql("{} LIMIT {}", texts, MAX_FETCHED_ROWS), purpose)
