"""A contract's own SQL, already vetted, bound to the tables of this run."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial

from sqlglot import exp

from lakepact.checks.metrics import QueryValue
from lakepact.contracts.rules.user_sql import point_at_views, view_name
from lakepact.errors import CannotVerify
from lakepact.model.fields import Field
from lakepact.model.types import BOOLEAN
from lakepact.model.user_sql import UserSql
from lakepact.results.measurement import MASK, Measurement, Outcome, Unmeasured
from lakepact.sql.builder import TRUE, Sql, identifier, joined, made_of, sql
from lakepact.sql.metric_query import Row, ScanAggregates, StandaloneQuery
from lakepact.sql.rows import Rows
from lakepact.sql.user.binding import View, bind_columns, for_engine, prepared, type_dates, view_for
from lakepact.sql.user.current_time import at_fixed_time
from lakepact.sql.user.disclosure import discloses_sensitive_value
from lakepact.sql.user.shared_scan import aggregates_in, over_all_rows, state_of_rule
from lakepact.sql.user.translation.context import typed
from lakepact.sql.user.views import undeclared_names
from lakepact.words import counted, number

_MAX_RECURSION = 10  # Trino's


def sql_condition(rows: Rows, condition: UserSql) -> tuple[Sql, list[Field]]:
    """The condition, and the columns that it reads."""
    written_for, tree = prepared(condition, rows)
    tree = exp.Paren(this=tree)
    names = [_head(column, rows).name for column in tree.find_all(exp.Column)]
    view = view_for(rows, tree, {name.lower() for name in names}, written_for)
    if missing := [name for name in names if name.lower() not in view]:
        raise CannotVerify(f"there is no column {missing[0]!r}")
    type_dates(tree, [view])
    values = bind_columns(tree, view, lambda column: _head(column, rows))
    used = {field.path: field for field in map(rows.object.column, names)}
    return made_of(for_engine(tree, written_for, rows, {}), values), list(used.values())


def _head(column: exp.Column, rows: Rows) -> exp.Expr:
    """The part that names the table's column, in `zip`, `address.zip` or `orders.address.zip`."""
    first, *rest = column.parts
    is_table = first.name.lower() in (rows.object.name.lower(), rows.object.physical_name.lower())
    return rest[0] if rest and is_table and not rows.table.columns.find(first.name) else first


def query_value(rows: Rows, tables: Sequence[Rows], metric: QueryValue) -> StandaloneQuery | ScanAggregates:
    tables = [replace(table, row_filter=rows.row_filter) if table.object is rows.object else table for table in tables]
    written_for, tree = prepared(metric.query, rows)
    undeclared = set[str]().union(*(undeclared_names(table.object.fields, table.table.columns) for table in tables))
    discloses = partial(discloses_sensitive_value, objects=metric.query.objects, undeclared=undeclared)
    is_hidden = not metric.counts_groups and discloses(tree)
    point_at_views(tree)
    names, is_whole = {name.name.lower() for name in tree.find_all(exp.Identifier)}, _reads_unnamed_columns(tree)
    views = {
        view_name(at): view_for(table, tree, names, written_for, whole=is_whole) for at, table in enumerate(tables)
    }
    definitions = [
        sql("{} AS ({})", identifier(name), table.select(_select_list(view)))
        for table, (name, view) in zip(tables, views.items(), strict=True)
    ]
    type_dates(tree, [*views.values()])
    inner = Sql(for_engine(tree.copy(), written_for, rows, views))
    query = sql("SELECT count(*) FROM ({})" if metric.counts_groups else "SELECT * FROM ({}) LIMIT 2", inner)

    def read(found: Sequence[Row]) -> Outcome:
        if metric.counts_groups:
            return Measurement(f"the query returned {counted(found[0][0], 'group')}", Fraction(found[0][0]))
        return _single_value(found, is_hidden=is_hidden)

    query = sql("WITH {} {}", joined(definitions), query) if definitions else query
    standalone = StandaloneQuery(query, read, is_sensitive=is_hidden, passes=max(1, _passes(tree)))
    _, as_written = metric.query.read_by(rows.dialect.name)
    is_timed = at_fixed_time(as_written.copy(), rows.as_of) != as_written
    # Alone, a rule that chooses partitions by the time reads only those. In the shared scan it would read them all.
    if is_whole or metric.query.objects != (rows.object,) or (is_timed and _chooses_partitions(tree, rows)):
        return standalone
    shared = _in_shared_scan(standalone, tree, written_for, rows, views[view_name(0)], discloses)
    if shared and shared.state and is_timed:
        return replace(shared, state=replace(shared.state, outlives_result=True))
    return shared or standalone


def _chooses_partitions(tree: exp.Expr, rows: Rows) -> bool:
    names = {column.name for column in tree.find_all(exp.Column) if column.find_ancestor(exp.Where)}
    return any(rows.object.column(name).column.lower() in rows.table.partition_columns for name in names)


def _in_shared_scan(
    standalone: StandaloneQuery,
    tree: exp.Expr,
    written_for: str,
    rows: Rows,
    view: View,
    discloses: Callable[[exp.Expr], bool],
) -> ScanAggregates | None:
    is_counted = rows.is_counted
    value = over_all_rows(tree, None if is_counted == TRUE else typed(exp.Var(this=is_counted.text), BOOLEAN))
    if value is None:
        return None
    alias = tree.args["from_"].this.alias.lower()

    def head_of(column: exp.Column) -> exp.Expr:
        first, *rest = column.parts
        return rest[0] if rest and first.name.lower() == alias else first

    if alias in view or any(head_of(column).name.lower() not in view for column in value.find_all(exp.Column)):
        return None
    # `max(salary) > 0` gives nothing away, but the greatest salary of each group would.
    is_mergeable = written_for == rows.dialect.name == "trino" and not any(
        discloses(exp.Select(expressions=[aggregate.copy()])) for aggregate in aggregates_in(value)
    )
    values = bind_columns(value, view, head_of)

    def write(node: exp.Expr) -> Sql:
        return made_of(for_engine(node.copy(), written_for, rows, {}), [*values, is_counted])

    try:
        state = state_of_rule(value, write) if is_mergeable else None
        return ScanAggregates(
            [write(value)],
            lambda row: standalone.read([row]),
            state,
            is_sensitive=standalone.is_sensitive,
            standalone=standalone,
        )
    except CannotVerify:
        return None


def _passes(tree: exp.Expr) -> int:
    """How many times it reads the contract's tables. Trino reads a WITH query again wherever it is named."""
    of_ctes: dict[str, int] = {}

    def within(query: exp.Expr) -> int:
        nodes = query.walk(prune=lambda node: isinstance(node, exp.With))
        return sum(of_ctes.get(node.name, 1) for node in nodes if isinstance(node, exp.Table))

    for cte in sorted(tree.find_all(exp.CTE), key=lambda node: (-node.depth, node.index or 0)) * 2:
        is_recursive = isinstance(cte.parent, exp.With) and cte.parent.recursive
        of_ctes[cte.alias] = max(of_ctes.get(cte.alias, 1), within(cte.this) * (_MAX_RECURSION if is_recursive else 1))
    return within(tree)


def _reads_unnamed_columns(tree: exp.Expr) -> bool:
    whole_rows = {table.alias.lower() for table in tree.find_all(exp.Table)}
    return any(
        isinstance(node, exp.Columns | exp.PositionalColumn)
        or (isinstance(node, exp.Star) and not isinstance(node.parent, exp.Count))
        or (isinstance(node, exp.Join) and node.method)
        or (isinstance(node, exp.Table) and node.alias_column_names)
        or (isinstance(node, exp.Column) and node.name.lower() in whole_rows)
        for node in tree.walk()
    )


def _select_list(view: View) -> list[Sql]:
    return [sql("{} AS {}", column.sql, identifier(name)) for name, column in view.items()] or [sql('1 AS " "')]


def _single_value(found: Sequence[Row], *, is_hidden: bool) -> Outcome:
    if len(found) > 1 or (found and len(found[0]) > 1):
        return Unmeasured(
            f"the query returned several {'rows' if len(found) > 1 else 'columns'}; it must return one value"
        )
    if not found or found[0][0] is None:
        return Measurement(f"the query returned {'null' if found else 'no row'}", None)
    value = found[0][0]
    if not isinstance(value, int | float | Decimal):
        return Unmeasured("the query returned a value that is not a number or a boolean")
    if not math.isfinite(value):
        return Measurement("the query returned NaN or an infinity", None)
    exact = Fraction(Decimal(repr(value)) if isinstance(value, float) else value)
    return Measurement(f"the query returned {MASK if is_hidden else number(exact)}", exact, shows_value=not is_hidden)
