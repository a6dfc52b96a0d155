"""Collect the failing rows of a run's objects, and say which clauses' rows are missing."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from lakepact.checks.check import NONE_ALLOWED, SEVERITIES, Check
from lakepact.contracts.compiler import Contract
from lakepact.engines.engine import QueryFailed
from lakepact.errors import CannotVerify, Unavailable
from lakepact.failed_rows.destination import Destination
from lakepact.failed_rows.listing import RowLister
from lakepact.failed_rows.writing import OBJECT, Part, rows_by_clause, write_parts
from lakepact.results.failed_rows import FailedRowsFile, UnlistedClause
from lakepact.results.masking import FolderMask
from lakepact.results.runs import SuiteRun
from lakepact.results.verdicts import ClauseResult
from lakepact.runner.context import RunContext
from lakepact.sql.builder import string
from lakepact.sql.table import Table

# Rows of a table that no other stage has, and the clauses that were judged on them.
Stage = tuple[Table, Collection[str]]


@dataclass
class FailedRows:
    """Collects the rows of each object's run, and then writes them all."""

    contract: Contract
    destination: Destination
    run_context: RunContext
    _parts: list[Part] = field(default_factory=list)
    _unlisted: dict[str, UnlistedClause] = field(default_factory=dict)

    def add(self, run: SuiteRun, stages: Sequence[Stage] = ()) -> None:
        """The gate judges a delivery in stages, and sets rows aside even for a clause that passes."""
        suite = next(suite for suite in self.contract.suites if suite.name == run.suite)
        if stages:
            suite = replace(suite, checks={key: _as_at_the_gate(check) for key, check in suite.checks.items()})
            run = replace(run, offending_partitions={})  # a stage is another table
        broken = {}
        for result in run.clauses:
            if result.state in SEVERITIES or (stages and _may_have_quarantined(suite.checks[result.id], result)):
                broken[result.id] = result
            elif result.state == "unverified":
                self._unlisted[result.id] = UnlistedClause(id=result.id, reason=f"it is unverified: {result.reason}")
        contexts = [(self.run_context.reading(suite.object, table), judged) for table, judged in stages]
        found, unlisted = Counter[str](), dict[str, UnlistedClause]()
        for context, judged in contexts or [(self.run_context, broken.keys())] * bool(run.engine):
            due = {clause_id: result for clause_id, result in broken.items() if clause_id in judged}
            try:
                lister = RowLister.of(self.contract, suite, run, context, unmasked=self.destination.unmasked)
                parts = lister.parts(due)
                for part in parts:
                    found.update(rows_by_clause(lister.local, part))
            except (CannotVerify, Unavailable, QueryFailed) as why:
                unlisted |= {clause_id: UnlistedClause(id=clause_id, reason=str(why)) for clause_id in due}
                continue
            unlisted |= lister.unlisted
            about = {OBJECT: string(suite.name)} if len(self.contract.suites) > 1 else {}
            self._parts += [replace(part, about={**part.about, **about}) for part in parts]
        mask = FolderMask([suite.object], run.target)
        for clause_id, result in broken.items():
            if missing := unlisted.get(clause_id) or _shortfall(suite.checks[clause_id], result, found[clause_id]):
                reason = mask.reason(missing.reason)
                self._unlisted[clause_id] = UnlistedClause(id=clause_id, reason=reason, has_rows=missing.has_rows)

    def write(self) -> FailedRowsFile:
        path, unlisted = self.destination.path, [*self._unlisted.values()]
        self.run_context.progress(f"writing {path}")
        try:
            count = write_parts(self.run_context.sources.duckdb, self._parts, path)
        except (QueryFailed, OSError) as failure:
            cause = failure.strerror if isinstance(failure, OSError) else _cause(failure)
            every = UnlistedClause(id="*", reason=f"{path} could not be written: {cause}")
            return FailedRowsFile(path=None, rows=0, unlisted=[every, *unlisted])
        return FailedRowsFile(path=str(path), rows=count, unlisted=unlisted)


def _as_at_the_gate(check: Check) -> Check:
    """It quarantines every offender, even in a group that is within the threshold."""
    return replace(check, thresholds=NONE_ALLOWED) if check.quarantines else check


def _may_have_quarantined(check: Check, result: ClauseResult) -> bool:
    return check.quarantines and result.observed is not None and bool(result.observed or check.group_by)


def _cause(failure: QueryFailed) -> str:
    if failure.may_quote_data:
        return failure.kind + "; the disk may be full" * (failure.kind == "IO Error")
    return failure.detail


def _shortfall(check: Check, result: ClauseResult, found: int) -> UnlistedClause | None:
    """The rows are read after they were counted, so the two are compared."""
    if not found and not result.observed and result.state in SEVERITIES:
        return UnlistedClause(id=result.id, reason="it is broken though no row offends", has_rows=False)
    counts_values = any(column.is_repeated for column in check.metric.columns)
    counted = result.observed or 0
    if check.in_percent or check.group_by or counts_values:  # then it only says whether there are any
        counted = bool(counted)
    if found < counted:
        return UnlistedClause(id=result.id, reason=f"only {found:,} of its rows were found when they were read again")
    return None
