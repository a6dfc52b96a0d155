"""Make a contract's SQL ready for an engine: its columns found in this run's tables, and its dialect translated."""

import re
from collections.abc import Callable, Mapping, Sequence

from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError

from lakepact.errors import CannotVerify
from lakepact.model.types import FLOATS
from lakepact.model.user_sql import UserSql
from lakepact.sql import guards
from lakepact.sql.builder import Sql, identifier, joined, named, sql, string
from lakepact.sql.rows import Rows
from lakepact.sql.user.current_time import at_fixed_time
from lakepact.sql.user.translation.context import Translation, simplified, type_inside, typed
from lakepact.sql.user.views import ViewColumn, view_column
from lakepact.sql.values.nanoseconds import exact_in

View = dict[str, ViewColumn]

_ISO_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_ISO_FORMS = {"date": _ISO_DAY, "timestamp": _ISO_DAY + r"( [0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]{1,3})?)?)?"}
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.In)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod)
_ON_MOMENTS = (exp.DateAdd, exp.DateDiff, exp.DateTrunc, exp.TimestampTrunc, exp.Extract, exp.Year, exp.Month, exp.Day)


def bind_columns(tree: exp.Expr, view: View, head_of: Callable[[exp.Column], exp.Expr]) -> list[Sql]:
    """Puts the view's values in place of the columns, and returns them."""
    values = {name: named(sql("({})", view_column.sql)) for name, view_column in view.items()}
    for column in list(tree.find_all(exp.Column)):
        head, *members = column.parts[0 if head_of(column) is column.parts[0] else 1 :]
        text = joined([values[head.name.lower()], *(identifier(member.name) for member in members)], ".").text
        column.replace(
            typed(exp.Var(this=text), type_inside(view[head.name.lower()].type, [member.name for member in members]))
        )
    return [*values.values()]


def prepared(statement: UserSql, rows: Rows) -> tuple[str, exp.Expr]:
    written_for, tree = statement.read_by(rows.dialect.name)
    return written_for, at_fixed_time(tree, rows.as_of)


def view_for(rows: Rows, tree: exp.Expr, names: set[str], written_for: str, *, whole: bool = False) -> View:
    """The columns by physical name, and by logical name where the SQL uses that."""
    declared = {field.column.lower(): field for field in rows.object.fields}
    stored = [name.lower() for name, _ in rows.table.columns.parts]
    fields = {name: declared.get(name) or rows.object.column(name) for name in stored if whole or name in names}
    for field in rows.object.fields:
        spellings = (field.name.lower(), field.column.lower())
        fields |= {name: field for name in spellings if name in names and name not in stored}
    view = {}
    for name, field in fields.items():
        try:
            column = view_column(rows, field, parse_strings=_is_used_as_typed(name, tree))
        except CannotVerify:
            if name in names or any(path == field.path for path, _ in rows.table.ambiguous):
                raise
            continue
        column = ViewColumn(exact_in(tree, name, column, rows.dialect, has_star=whole), column.type)
        is_watched = column.type.kind in FLOATS and not _agree_on_nan(written_for, rows.dialect.name)
        view[name] = ViewColumn(_finite(rows, column.sql), column.type) if is_watched else column
    return view


def _agree_on_nan(written_for: str, running_on: str) -> bool:
    """In PostgreSQL and in DuckDB, NaN equals itself and is greater than any number."""
    return written_for == running_on or (written_for, running_on) == ("postgres", "duckdb")


def _finite(rows: Rows, number: Sql) -> Sql:
    dialect = rows.dialect
    nan, infinity = (dialect.failure(string(why)) for why in (guards.NAN, guards.INFINITY))
    is_nan, is_infinite = dialect.is_nan(number), dialect.is_nan(sql("{0} - {0}", number))
    return sql("CASE WHEN {} THEN {} WHEN {} THEN {} ELSE {} END", is_nan, nan, is_infinite, infinity, number)


def _is_used_as_typed(name: str, tree: exp.Expr) -> bool:
    """A string column stays a string, as in the engine's own console, unless the SQL could not work on one."""
    for column in [found for found in tree.find_all(exp.Column) if found.name.lower() == name]:
        node: exp.Expr = column
        while isinstance(node.parent, exp.Min | exp.Max | exp.Paren):
            node = node.parent
        if isinstance(node.parent, (exp.Sum, exp.Avg, *_ARITHMETIC, *_ON_MOMENTS)):
            return True
        is_compared = isinstance(node.parent, exp.Predicate) and not isinstance(node.parent, exp.Is)
        if (
            node.parent
            and is_compared
            and any(_is_typed(iter_expression) for iter_expression in node.parent.iter_expressions())
        ):
            return True
    return False


def _is_typed(node: exp.Expr) -> bool:
    node = node.unnest()
    if isinstance(node, exp.Cast):
        return not node.to.is_type(*exp.DataType.TEXT_TYPES)
    return node.is_number or isinstance(node, (exp.Boolean, exp.Date, *_ARITHMETIC, *_ON_MOMENTS))


def type_dates(tree: exp.Expr, views: Sequence[View]) -> None:
    """Lets `dt = '2026-06-15'` work whether the column is kept as text or as a date, which Trino does not."""
    aliases = {alias.alias.lower() for alias in tree.find_all(exp.Alias)}
    aliases |= {column.name.lower() for alias in tree.find_all(exp.TableAlias) for column in alias.columns}
    for comparison in list(tree.find_all(*_COMPARISONS)):
        operands = [
            iter_expression.this if isinstance(iter_expression, exp.Min | exp.Max) else iter_expression
            for iter_expression in comparison.iter_expressions()
        ]
        names = {operand.name.lower() for operand in operands if isinstance(operand, exp.Column)} - aliases
        kinds = {simplified(view[name].type).kind for view in views for name in names & view.keys()}
        if len(kinds) == 1 and (kind := kinds.pop()) in _ISO_FORMS:
            for literal in [
                operand for operand in operands if operand.is_string and re.fullmatch(_ISO_FORMS[kind], operand.name)
            ]:
                literal.replace(exp.cast(literal.copy(), kind))


def for_engine(tree: exp.Expr, written_for: str, rows: Rows, views: Mapping[str, View]) -> str:
    if written_for != rows.dialect.name:
        from lakepact.sql.user.translation.translate import translate  # slow to import, and most SQL needs none

        types = {table: {name: column.type for name, column in view.items()} for table, view in views.items()}
        tree = translate(tree, Translation(written_for, rows.dialect), types)
    try:
        return tree.sql(rows.dialect.name, unsupported_level=ErrorLevel.RAISE)
    except SqlglotError as error:
        raise CannotVerify(f"the SQL cannot be written for {rows.dialect.name}: {error}") from None
