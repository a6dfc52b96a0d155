"""Check a delivery, setting aside the rows that its contract says to quarantine.

Quarantine predicates go first. Types are judged on what they leave, and a value that does not parse takes its row
with it. Everything else is judged on the rows that would be released.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction

from msgspec import structs

from lakepact.checks.check import Check
from lakepact.checks.metrics import MalformedLines, OfDeclaredType
from lakepact.contracts.compiler import Contract, Suite
from lakepact.errors import CannotVerify
from lakepact.gate.quarantine_file import QuarantineFile
from lakepact.results.runs import SuiteRun
from lakepact.results.verdicts import ClauseResult, State
from lakepact.runner.context import RunContext
from lakepact.runner.suite import run_suite
from lakepact.sql.builder import FALSE, Sql, all_of, any_of, identifier, negated, select, sql
from lakepact.sql.metric_query import ScanAggregates, StandaloneQuery
from lakepact.sql.metrics.builders import metric_query_for
from lakepact.sql.table import Table
from lakepact.words import counted, number

DEFAULT_LIMIT = Fraction(1, 2)  # of a delivery's rows


@dataclass(frozen=True)
class FilteredDelivery:
    run: SuiteRun
    kept: Table
    removals: dict[str, Sql]  # by clause id: the condition under which it takes a row out
    stages: list[tuple[Table, Collection[str]]]  # parts that share no row, each with the clauses that judged it


@dataclass
class RowFilter:
    contract: Contract
    suite: Suite
    run_context: RunContext
    _runs: list[SuiteRun] = field(default_factory=list)

    def filter_rows(self, table: Table) -> FilteredDelivery:
        checks = self.suite.checks
        predicates = {key: check for key, check in checks.items() if check.quarantines}
        # With any other severity, one such value blocks the delivery, and the types can share the last scan.
        types = {key: check for key, check in checks.items() if isinstance(check.metric, OfDeclaredType)}
        lenient = {key: check for key, check in types.items() if check.severity == "warn" or check.acceptance}
        by_predicate = self._conditions(table, predicates, within_slice=True)
        by_type = self._conditions(table, types if self.suite.object.slice else lenient, within_slice=False)
        judged_early = types.keys() if by_type else set()

        self._run(table, predicates)
        after_predicates = _without(table, any_of(*by_predicate.values()))
        self._run(after_predicates, judged_early)
        kept = _without(after_predicates, any_of(*by_type.values()))
        self._run(kept, checks.keys() - predicates.keys() - judged_early)

        clauses = [
            _as_quarantined(result, self.suite) if result.id in predicates else result
            for run in self._runs
            for result in run.clauses
        ]
        queries = [query for run in self._runs for query in run.queries]
        misfits = _without(after_predicates, negated(sql("coalesce({}, FALSE)", any_of(*by_type.values()))))
        stages = [(table, {*predicates}), (misfits, {*judged_early}), (kept, checks.keys() - predicates.keys())]
        run = replace(self._runs[-1], clauses=clauses, queries=queries)
        return FilteredDelivery(run, kept, by_predicate | by_type, [stage for stage in stages if stage[1]])

    @property
    def bad_lines_clause(self) -> str:
        return next(key for key, check in self.suite.checks.items() if isinstance(check.metric, MalformedLines))

    def _on(self, table: Table) -> RunContext:
        return self.run_context.reading(self.suite.object, table)

    def _run(self, table: Table, only: Collection[str]) -> None:
        if only:
            self._runs.append(run_suite(self.contract, self.suite, self._on(table), only))

    def _conditions(self, table: Table, checks: dict[str, Check], *, within_slice: bool) -> dict[str, Sql]:
        engine, run_context = self.run_context.sources.duckdb, self._on(table)
        conditions = {}
        for clause_id, check in checks.items():
            with suppress(CannotVerify):  # its run says so, and that blocks the delivery
                rows = run_context.rows(engine, self.suite.object)
                metric_query = metric_query_for(check, rows, lambda of: run_context.rows(engine, of), None)
                if isinstance(metric_query, ScanAggregates | StandaloneQuery) and metric_query.offends:
                    conditions[clause_id] = (
                        all_of(rows.in_slice, metric_query.offends) if within_slice else metric_query.offends
                    )
        return conditions


def _as_quarantined(result: ClauseResult, suite: Suite) -> ClauseResult:
    """The offending rows are quarantined, so the clause blocks only if it states a severity."""
    blocks = result.state != "pass" and _has_own_limit(suite, result.id)
    if blocks or result.state == "unverified" or not result.observed:
        return result
    state: State = "pass" if result.state == "pass" else "warn"
    return structs.replace(result, state=state, reason=f"{result.reason}; they are for quarantine")


def _without(table: Table, removed: Sql) -> Table:
    if removed == FALSE:
        return table
    columns = [
        *(identifier(name) for name, _ in table.columns.parts),
        *filter(None, (table.file, table.line, table.text)),
    ]
    kept = select(columns, table.relation, negated(sql("coalesce({}, FALSE)", removed)))
    return replace(table, relation=sql("({})", kept), lasting_relation=None)


def _has_own_limit(suite: Suite, clause_id: str) -> bool:
    """Whether the clause's own threshold says when it blocks."""
    check = suite.checks[clause_id]
    return check.states_severity and check.severity != "warn"


def apply_limit(run: SuiteRun, suite: Suite, quarantine: QuarantineFile) -> SuiteRun:
    """If too many rows would be quarantined, the clauses that set them aside fail."""
    set_aside, delivered, by_clause = quarantine.rows, quarantine.rows_delivered, quarantine.rows_by_clause
    setting = suite.object.settings.values.get("maxQuarantined")
    share = DEFAULT_LIMIT if setting is None or setting.number is None else Fraction(setting.number)
    if set_aside <= share * delivered:
        return run
    excess = f"{set_aside:,} of {counted(delivered, 'row')} would be quarantined, more than {number(100 * share)}%"
    advice = "fix them, or allow a larger share with lakepact.maxQuarantined"

    def judged(result: ClauseResult) -> ClauseResult:
        if result.id not in by_clause or (setting is None and _has_own_limit(suite, result.id)):
            return result
        reason = f"it sets aside {counted(by_clause[result.id], 'row')}; in all, {excess}; {advice}"
        return structs.replace(result, state="fail", reason=reason)

    return replace(run, clauses=[*map(judged, run.clauses)])
