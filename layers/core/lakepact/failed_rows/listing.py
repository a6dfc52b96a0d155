"""List the rows that break an object's clauses, with one more pass over its table."""

import json
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial

from lakepact.checks import metrics
from lakepact.checks.acceptance import Acceptance
from lakepact.checks.check import Check
from lakepact.contracts.compiler import Contract, Suite
from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import QueryFailed
from lakepact.errors import CannotVerify
from lakepact.failed_rows.columns import MASKED, Column, columns_of, returned_column
from lakepact.failed_rows.fetching import fetch
from lakepact.failed_rows.writing import ACCEPTED, CLAUSES, FILE, LINE, TEXT, Part
from lakepact.model.fields import SchemaObject
from lakepact.model.types import BIGINT, BOOLEAN, VARCHAR, ColumnType, parse_type
from lakepact.results.failed_rows import UnlistedClause
from lakepact.results.masking import FolderMask
from lakepact.results.runs import SuiteRun
from lakepact.results.verdicts import ClauseResult
from lakepact.runner.breakdown.extent import Extent
from lakepact.runner.context import RunContext
from lakepact.runner.cost import CostTracker, PlannedQuery, budget_of, query_over
from lakepact.runner.execution import unverified
from lakepact.runner.suite import opener_of
from lakepact.sql.builder import (
    TRUE,
    Sql,
    all_of,
    any_of,
    as_text,
    identifier,
    is_in,
    joined,
    named,
    negated,
    select,
    sql,
    string,
    when,
)
from lakepact.sql.metrics.builders import rows_judged_by
from lakepact.sql.offenders import offenders_of
from lakepact.sql.row_identity import RowIdentity, row_identity
from lakepact.sql.rows import Rows
from lakepact.sql.scan import MAX_QUERY_BYTES
from lakepact.sql.values.reading import NO_TEXT


@dataclass
class RowLister:
    suite: Suite
    rows: Rows
    open_rows: Callable[[SchemaObject], Rows]
    tracker: CostTracker
    local: DuckDbEngine
    unmasked: bool
    partitions: Mapping[str, frozenset[str]]  # that hold each clause's offenders, where that is known
    unlisted: dict[str, UnlistedClause] = field(default_factory=dict)

    @staticmethod
    def of(contract: Contract, suite: Suite, run: SuiteRun, context: RunContext, *, unmasked: bool) -> "RowLister":
        engine, open_rows = opener_of(contract, suite, context)
        tracker = CostTracker(engine, budget_of(suite.object, engine), context.progress)
        tracker.dollars = run.estimated_dollars or Decimal(0)
        rows, local = open_rows(suite.object), context.sources.duckdb
        return RowLister(suite, rows, open_rows, tracker, local, unmasked, run.offending_partitions)

    def parts(self, broken: Mapping[str, ClauseResult]) -> list[Part]:
        conditions, lines, returned = {}, [], []
        for clause_id in broken:
            check = self.suite.checks[clause_id]
            if isinstance(check.metric, metrics.ReturnedRows):
                returned.append((clause_id, check, check.metric))
            elif isinstance(check.metric, metrics.MalformedLines) and (bad := self.rows.table.bad_lines):
                about = {FILE: identifier("file"), LINE: identifier("line"), TEXT: self._text(identifier("text"))}
                lines.append(Part(bad.relation, {}, {CLAUSES: _ids({clause_id: TRUE}), **about}))
            elif condition := self._condition(check):
                conditions[clause_id] = named(sql("coalesce({}, FALSE)", condition))
            else:
                self._leave_out([clause_id], "it is about the table, not about single rows", has_rows=False)
        parts = [self._offending_rows(conditions, broken), *lines]
        return [*parts, *filter(None, (self._returned_rows(*rule) for rule in returned))]

    def _condition(self, check: Check) -> Sql | None:
        if isinstance(check.metric, metrics.MalformedLines):
            blank = self.rows.table.seemingly_blank
            return all_of(negated(self.rows.table.is_whole_row), negated(blank.is_one) if blank else TRUE)
        offenders = offenders_of(check, self.rows, self.open_rows)
        return offenders.condition if offenders else None

    def _offending_rows(self, conditions: dict[str, Sql], broken: Mapping[str, ClauseResult]) -> Part:
        """With no rows it still has the columns, so that a passing run's file has a header."""
        rows, table, values = self.rows, self.rows.table, columns_of(self.rows, unmasked=self.unmasked)
        columns = [*values.values()]

        def fetched(column: Sql, of: ColumnType = VARCHAR) -> Sql:
            columns.append(Column(as_text(column) if of == VARCHAR else column, of))
            return identifier(f"c{len(columns) - 1}")

        about = {FILE: fetched(table.file_of_row or (string(table.only_file) if table.only_file else NO_TEXT))}
        if table.athena_file and not self.unmasked:  # a folder's name may hold a sensitive value
            columns[-1] = replace(columns[-1], mask=FolderMask([rows.object], engine=self.tracker.engine.name).file)
        about |= {LINE: fetched(table.line, BIGINT)} if table.line else {}
        about |= {TEXT: fetched(table.text)} if table.text and self.unmasked else {}
        extent = self._extent_of(conditions)
        conditions = self._within_query_limit(conditions, [extent.filter, *(column.sql for column in columns)])
        flags = {clause_id: fetched(condition, BOOLEAN) for clause_id, condition in conditions.items()}
        identities = {}
        for clause_id in conditions:
            accepted, acceptance = broken[clause_id].accepted, self.suite.checks[clause_id].acceptance
            if acceptance and accepted and accepted.known and accepted.new:
                identity = row_identity(rows, acceptance.identification)
                texts = as_text(sql("to_json([{}])", joined([*map(fetched, identity.parts)])))
                identities[clause_id] = acceptance, identity, texts

        where = all_of(rows.in_slice, any_of(*conditions.values()))
        query_of = partial(select, relation=table.relation, where=where, within=extent.filter)
        relation = self._fetch(columns, query_of, [*conditions], skipped_bytes=extent.skipped_bytes())
        if relation is None:
            return Part(sql("(SELECT 1 WHERE FALSE)"), _without_rows(values, self.local), {CLAUSES: _ids({})})
        known = {clause_id: flag for clause_id, flag in flags.items() if broken[clause_id].is_accepted}
        for clause_id, found in identities.items():
            known[clause_id] = self._is_accepted(relation, flags[clause_id], *found)
        about |= {CLAUSES: _ids(flags)} | ({ACCEPTED: _ids(known)} if known else {})
        key = [field.column for field in rows.object.key if field.column in values and not field.parent]
        return Part(relation, _as_fetched(values), about, key)

    def _extent_of(self, clause_ids: Collection[str]) -> Extent:
        """This query reads every column, so it skips the partitions in which the run found no offender."""
        known = [self.partitions.get(clause_id, frozenset()) for clause_id in clause_ids]
        return Extent.of(self.rows.table, frozenset[str]().union(*known) if all(known) else ())

    def _within_query_limit(self, conditions: dict[str, Sql], columns: list[Sql]) -> dict[str, Sql]:
        """A row is listed once, with all its clauses, only if one query tests them all."""
        fitting = dict(conditions)
        while fitting and not self.tracker.engine.capabilities.is_local:
            where = all_of(self.rows.in_slice, any_of(*fitting.values()))
            size = len(select([*columns, *fitting.values()], self.rows.table.relation, where).text.encode())
            if size + 40 * (len(columns) + len(fitting)) <= MAX_QUERY_BYTES:
                break
            last = [*fitting][-max(1, len(fitting) // 10) :]
            self._leave_out(last, "too many clauses are broken for one query to list the rows of all")
            fitting = {clause_id: condition for clause_id, condition in fitting.items() if clause_id not in last}
        return fitting

    def _is_accepted(self, relation: Sql, offends: Sql, acceptance: Acceptance, identity: RowIdentity, of: Sql) -> Sql:
        """Where a key or a period has more offenders than are accepted, nothing says which are new, so none is."""
        query = sql("{} GROUP BY 1", select([of, sql("count(*)")], relation, offends))
        counts = ((row[0], row[1]) for row in self.local.query(query).rows)
        known = [string(texts) for texts, n in counts if n <= acceptance.counts[identity.read(json.loads(texts))]]
        return all_of(offends, is_in(of, known))

    def _returned_rows(self, clause_id: str, check: Check, metric: metrics.ReturnedRows) -> Part | None:
        """Those of a `failedRows` query that does more than pick rows. They have its own columns, and no place."""
        from lakepact.sql.user.failed_rows import returned_columns  # sqlglot is slow to import
        from lakepact.sql.user.queries import bind_query

        inputs = [*map(self.open_rows, metric.query.objects)]
        bound = bind_query(metric.query, rows_judged_by(check, self.rows), inputs)
        if (returned := returned_columns(bound)) is None:
            self._leave_out([clause_id], "its query's columns cannot be told apart; name them in its SELECT")
            return None
        types = joined(sql("typeof({})", column) for column in returned.columns)
        template = "SELECT {} FROM (VALUES (1)) AS _one LEFT JOIN (SELECT * FROM {} LIMIT 0) AS _none ON TRUE"
        no_rows = sql(template, types, returned.relation)
        try:
            (type_names,) = self.tracker.execute(PlannedQuery(bound.with_views(no_rows), "describing", lambda: 0))
        except QueryFailed as failure:
            self._leave_out([clause_id], unverified(failure, inputs).reason)
            return None
        values: dict[str, Column] = {}
        for at, (name, column) in enumerate(zip(returned.names, returned.columns, strict=True)):
            while name.lower() in map(str.lower, values):
                name += "_"
            is_masked = at in returned.hidden and not self.unmasked
            of = parse_type(type_names[at])
            values[name] = MASKED if is_masked else returned_column(inputs, column, of, unmasked=self.unmasked)
        relation = self._fetch(
            [*values.values()],
            lambda chosen: bound.with_views(select(chosen, returned.relation)),
            [clause_id],
            bound.passes,
        )
        return Part(relation, _as_fetched(values), {CLAUSES: _ids({clause_id: TRUE})}) if relation else None

    def _fetch(
        self,
        columns: list[Column],
        query_of: Callable[[list[Sql]], Sql],
        clause_ids: list[str],
        passes: int = 1,
        skipped_bytes: int = 0,
    ) -> Sql | None:
        if not clause_ids:
            return None
        checks = map(self.suite.checks.__getitem__, clause_ids)
        inputs = [*map(self.open_rows, {of for check in checks for of in check.metric.objects(self.suite.object)})]
        purpose, tables = f"{self.suite.name}: listing the failing rows", [rows.table for rows in inputs]

        def planned(chosen: list[Sql]) -> PlannedQuery:
            query = query_over(query_of(chosen), purpose, tables, passes)
            return replace(query, max_bytes=lambda: (most := query.max_bytes()) and most - skipped_bytes)

        try:
            relation = fetch(columns, planned, self.tracker, self.local)
        except QueryFailed as failure:
            self._leave_out(clause_ids, unverified(failure, inputs).reason)
            return None
        with suppress(CannotVerify):
            if not any(table.has_changed() for table in tables):
                return relation
        self._leave_out(clause_ids, "the data changed while it was read, so the rows may not be those that were judged")
        return relation

    def _text(self, line: Sql) -> Sql:
        """Nothing says which columns a malformed line holds."""
        return line if self.unmasked else MASKED.sql

    def _leave_out(self, clause_ids: Collection[str], reason: str, *, has_rows: bool = True) -> None:
        self.unlisted |= {key: UnlistedClause(id=key, reason=reason, has_rows=has_rows) for key in clause_ids}


def _as_fetched(values: Mapping[str, Column]) -> dict[str, Column]:
    return {name: Column(identifier(f"c{at}"), column.type) for at, (name, column) in enumerate(values.items())}


def _without_rows(values: Mapping[str, Column], local: DuckDbEngine) -> dict[str, Column]:
    return {
        name: Column(sql("CAST(NULL AS {})", local.dialect.type_name(column.type)), column.type)
        for name, column in values.items()
    }


def _ids(conditions: Mapping[str, Sql]) -> Sql:
    ids = joined(when(condition, string(clause_id)) for clause_id, condition in conditions.items())
    return sql("list_filter(CAST([{}] AS VARCHAR[]), lambda _x: _x IS NOT NULL)", ids)
