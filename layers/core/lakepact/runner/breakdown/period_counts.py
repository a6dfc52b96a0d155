"""The requests that count a check's rows and offenders by period, beside its own in the shared scan."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from lakepact.checks.check import Check
from lakepact.errors import CannotVerify
from lakepact.runner.scan_plan import RequestResult
from lakepact.sql.breakdown.by_period import Period, offenders_by_period, read_counts, rows_by_period
from lakepact.sql.breakdown.offenders import OffendersQuery, RowTest
from lakepact.sql.builder import TRUE, Sql, all_of
from lakepact.sql.metric_query import ScanAggregates, StandaloneQuery
from lakepact.sql.periods import Periods, periods_of
from lakepact.sql.rows import Rows
from lakepact.sql.scan import ScanRequest
from lakepact.sql.table import Table


def periods_to_show(rows: Rows) -> Periods | None:
    """None if the table has no period, or if its periods are sensitive values."""
    with suppress(CannotVerify):  # the clauses of the period and its column report that
        periods = periods_of(rows)
        return None if periods is None or periods.is_sensitive else periods
    return None


@dataclass(frozen=True)
class PeriodRequests:
    """One check's. Checks with the same filter share the request for their rows."""

    clause_id: str
    check: Check
    query: ScanAggregates | StandaloneQuery
    offenders: RowTest | OffendersQuery
    periods: Periods
    other_tables: Sequence[Table]

    @property
    def offenders_name(self) -> str:
        return f"{self.clause_id}\0by period"

    @property
    def rows_name(self) -> str:
        return _name_of(self.offenders.rows.is_counted)

    @property
    def names(self) -> set[str]:
        return {self.offenders_name, self.rows_name, _name_of(self._considered)}

    def for_first_scan(self) -> dict[str, ScanRequest]:
        """Where a second scan is free, only a share needs them now: it is judged on the newest period if it passes."""
        if self.offenders.rows.dialect.prefers_one_scan:
            return self.requests()
        has_share = isinstance(self.offenders, RowTest) and any(limit.share_of for limit in self.check.thresholds)
        return self.requests(with_samples=False) if has_share else {}

    def requests(self, *, with_samples: bool = True) -> dict[str, ScanRequest]:
        rows, has_filter = self.offenders.rows, self.check.where is not None
        states = {
            _name_of(condition): rows_by_period(rows, self.periods, condition)
            for condition in (rows.is_counted, self._considered)
        }
        requests = {
            name: ScanRequest(
                state.aggregates, state=state, is_optional=True, fails_with=self.clause_id if has_filter else None
            )
            for name, state in states.items()
        }
        if isinstance(self.offenders, RowTest) and isinstance(self.query, ScanAggregates):
            state = offenders_by_period(self.offenders, self.periods, with_samples=with_samples)
            requests[self.offenders_name] = ScanRequest(
                state.aggregates,
                state=state,
                joined=self.query.joined,
                other_tables=self.other_tables,
                is_optional=True,
                fails_with=self.clause_id,
            )
        return requests

    def rows_in(self, results: Mapping[str, RequestResult]) -> Counter[Period] | None:
        return self._counts(results.get(self.rows_name))

    def considered_in(self, results: Mapping[str, RequestResult]) -> Counter[Period] | None:
        return self._counts(results.get(_name_of(self._considered)))

    def _counts(self, result: RequestResult | None) -> Counter[Period] | None:
        return read_counts(self.periods, result.rows[0]) if result and result.rows else None

    @property
    def _considered(self) -> Sql:
        is_wanted = any(limit.share_of == "considered" for limit in self.check.thresholds)
        considered = self.offenders.considered if is_wanted and isinstance(self.offenders, RowTest) else TRUE
        return all_of(self.offenders.rows.is_counted, considered)


def _name_of(condition: Sql) -> str:
    return f"\0rows by period where {condition.text}"
