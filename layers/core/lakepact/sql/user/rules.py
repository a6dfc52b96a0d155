"""A contract's own SQL, already vetted, bound to the tables of this run."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial

from sqlglot import exp

from lakepact.checks.metrics import QueryValue
from lakepact.contracts.rules.user_sql import view_name
from lakepact.errors import CannotVerify
from lakepact.model.fields import Field
from lakepact.model.types import BOOLEAN
from lakepact.model.user_sql import UserSql
from lakepact.results.measurement import MASK, Measurement, Outcome, Unmeasured
from lakepact.sql.builder import TRUE, Sql, made_of, sql
from lakepact.sql.metric_query import Row, ScanAggregates, StandaloneQuery
from lakepact.sql.rows import Rows
from lakepact.sql.user.binding import View, bind_columns, for_engine, prepared, type_dates, view_for
from lakepact.sql.user.current_time import at_fixed_time
from lakepact.sql.user.disclosure import discloses_sensitive_value
from lakepact.sql.user.queries import bind_query
from lakepact.sql.user.shared_scan import aggregates_in, over_all_rows, state_of_rule
from lakepact.sql.user.translation.context import typed
from lakepact.words import counted, did_you_mean, number


def sql_condition(rows: Rows, condition: UserSql) -> tuple[Sql, list[Field]]:
    """The condition, and the columns that it reads."""
    written_for, tree = prepared(condition, rows)
    tree = exp.Paren(this=tree)
    names = [_head(column, rows).name for column in tree.find_all(exp.Column)]
    view = view_for(rows, tree, {name.lower() for name in names}, written_for)
    if missing := [name for name in names if name.lower() not in view]:
        raise no_such_column(rows, missing[0])
    type_dates(tree, [view])
    values = bind_columns(tree, view, lambda column: _head(column, rows))
    used = {field.path: field for field in map(rows.object.column, names)}
    return made_of(for_engine(tree, written_for, rows, {}), values), list(used.values())


def no_such_column(rows: Rows, name: str) -> CannotVerify:
    near = did_you_mean(name, [field.name for field in rows.object.fields])
    return CannotVerify(f"there is no column {name!r}{near}")


def _head(column: exp.Column, rows: Rows) -> exp.Expr:
    """The part that names the table's column, in `zip`, `address.zip` or `orders.address.zip`."""
    first, *rest = column.parts
    is_table = first.name.lower() in (rows.object.name.lower(), rows.object.physical_name.lower())
    return rest[0] if rest and is_table and not rows.table.columns.find(first.name) else first


def query_value(
    rows: Rows, tables: Sequence[Rows], metric: QueryValue, *, is_grouped: bool = False
) -> StandaloneQuery | ScanAggregates:
    bound = bind_query(metric.query, rows, tables)
    tree, (_, as_written) = bound.tree, metric.query.read_by(rows.dialect.name)
    discloses = partial(discloses_sensitive_value, objects=metric.query.objects, undeclared=bound.undeclared)
    is_hidden = not metric.counts_groups and discloses(as_written)
    template = "SELECT count(*) FROM ({})" if metric.counts_groups else "SELECT * FROM ({}) LIMIT 2"

    def read(found: Sequence[Row]) -> Outcome:
        if metric.counts_groups:
            return Measurement(f"the query returned {counted(found[0][0], 'group')}", Fraction(found[0][0]))
        return _single_value(found, is_hidden=is_hidden)

    query = bound.with_views(sql(template, bound.text_of(tree)))
    standalone = StandaloneQuery(query, read, is_sensitive=is_hidden, passes=bound.passes)
    is_timed = at_fixed_time(as_written.copy(), rows.as_of) != as_written
    # Alone, a rule that chooses partitions by the time reads only those. In the shared scan it would read them all.
    prunes_alone = is_timed and not is_grouped and _chooses_partitions(tree, rows)
    if bound.reads_unnamed_columns or metric.query.objects != (rows.object,) or prunes_alone:
        return standalone
    shared = _in_shared_scan(standalone, tree, bound.written_for, rows, bound.views[view_name(0)], discloses)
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
    is_mergeable = written_for == rows.dialect.name and not any(
        discloses(exp.Select(expressions=[aggregate.copy()])) for aggregate in aggregates_in(value)
    )
    values = bind_columns(value, view, head_of)

    def write(node: exp.Expr) -> Sql:
        return made_of(for_engine(node.copy(), written_for, rows, {}), [*values, is_counted])

    try:
        state = state_of_rule(value, write, written_for) if is_mergeable else None
        return ScanAggregates(
            [write(value)],
            lambda row: standalone.read([row]),
            state,
            is_sensitive=standalone.is_sensitive,
            standalone=standalone,
        )
    except CannotVerify:
        return None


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
