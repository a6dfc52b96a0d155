"""Ask one table for many figures: in few queries, within its budget, and not again while its data stays the same."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from lakepact.engines.engine import Engine, QueryFailed
from lakepact.errors import CannotVerify
from lakepact.profiling.statistics import Figure
from lakepact.results.masking import without_examples
from lakepact.runner.cache import StateCache
from lakepact.runner.cost import CostTracker, PlannedQuery
from lakepact.runner.execution import unverified
from lakepact.runner.suite import RunContext
from lakepact.sql.builder import Sql, sql
from lakepact.sql.metric_query import Row
from lakepact.sql.partitions import digest
from lakepact.sql.rows import Rows
from lakepact.sql.scan import MAX_QUERY_BYTES

# Trino plans a stage for each exact distinct count, and refuses a query of more than 150 stages.
COLUMNS_PER_QUERY = 40

_Key = TypeVar("_Key")
_ROWS = sql("count(*)")


class AggregateQuery:
    def __init__(self, engine: Engine, rows: Rows, run_context: RunContext, owner: str) -> None:
        self._rows, self._is_billed = rows, engine.dialect.is_billed
        budget = rows.object.settings.values.get("budget") if self._is_billed else None
        self._tracker = CostTracker(engine, budget.number if budget else None, run_context.progress)
        key = digest("profile", owner, rows.object.name, rows.table.label)
        self._cache = StateCache(run_context.store if self._is_billed else None, key, is_full=run_context.is_full)
        self._check_cache = self._cache.cache("profile", [rows.table], is_secret=False)
        self._row_counts: set[int] = set()

    @property
    def row_count(self) -> int:
        return max(self._row_counts)

    @property
    def bytes_scanned(self) -> int | None:
        return self._tracker.bytes_scanned if self._is_billed else None

    def measure(self, wanted: Mapping[_Key, Mapping[str, Figure]]) -> dict[_Key, dict[str, Any]]:
        """Raises CannotVerify. So does data that changes under it, since the figures are then of no one version."""
        items = list(wanted.items())
        batches = (items[start : start + COLUMNS_PER_QUERY] for start in range(0, len(items) or 1, COLUMNS_PER_QUERY))
        found = {key: figures for batch in batches for key, figures in self._measure(batch)}
        if len(self._row_counts) > 1 or (self._tracker.queries and self._rows.table.has_changed()):
            raise CannotVerify(f"{self._rows.table.label} changed while it was read; take the profile again")
        self._cache.save(not_due=(), in_doubt=())
        return found

    def _measure(self, batch: Sequence[tuple[_Key, Mapping[str, Figure]]]) -> Iterator[tuple[_Key, dict[str, Any]]]:
        aggregates = list(dict.fromkeys([_ROWS, *(figure.sql for _, figures in batch for figure in figures.values())]))
        query = self._rows.select(aggregates)
        if len(query.text.encode()) > MAX_QUERY_BYTES and len(batch) > 1:
            yield from self._measure(batch[: len(batch) // 2])
            yield from self._measure(batch[len(batch) // 2 :])
            return
        values = dict(zip(aggregates, self._answer(query), strict=True))
        self._row_counts.add(int(values[_ROWS]))
        for key, figures in batch:
            yield key, {name: figure.of(values[figure.sql]) for name, figure in figures.items()}

    def _answer(self, query: Sql) -> Row:
        if cached := self._check_cache.answer([query]):
            return cached.rows[0]
        try:
            rows = self._tracker.execute(PlannedQuery(query, f"{self._rows.object.name}: profiling", self._size))
        except QueryFailed as failure:
            raise CannotVerify(without_examples(unverified(failure, [self._rows]).reason)) from None
        self._check_cache.save([query], rows)
        return rows[0]

    def _size(self) -> int | None:
        partition_listing = self._rows.table.partition_listing()
        return partition_listing.size if partition_listing else None
