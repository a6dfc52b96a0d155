"""The part of a `lakepact.where` that PostgreSQL can apply, so that it need not send the other rows.

DuckDB still applies the whole of it. So this only has to keep every row that DuckDB would, and it leaves out
whatever PostgreSQL might judge otherwise, such as the order of text.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from sqlglot import exp

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import QueryFailed
from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.model.types import INTEGER_RANGES, parse_type, struct_of
from lakepact.model.user_sql import UserSql
from lakepact.sources.postgres.columns import StoredColumn
from lakepact.sql.builder import TRUE, Sql, all_of, any_of, identifier, is_null, joined, sql, string
from lakepact.sql.rows import Rows
from lakepact.sql.table import Table
from lakepact.sql.user.binding import for_engine, prepared

_OPERATORS: dict[type[exp.Expr], str] = {exp.EQ: "=", exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<="}
_DAY = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_MOMENT = _DAY + r"( [0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,6})?)?"
_INTEGERS, _MOMENTS = ("int2", "int4", "int8"), ("date", "timestamp", "timestamptz")


def condition_for(
    where: UserSql, of: SchemaObject, columns: Sequence[StoredColumn], engine: DuckDbEngine, as_of: datetime
) -> Sql:
    rows = Rows(of, Table(of.name, sql(""), struct_of({})), engine.dialect, as_of)
    written_for, tree = prepared(where, rows)
    by_name = {column.name.lower(): column for column in columns if not column.is_array}

    def constant(node: exp.Expr, column: StoredColumn) -> Sql | None:
        """Worked out on DuckDB, so that it is the value which the checks see."""
        with suppress(CannotVerify, QueryFailed):
            if not node.find(exp.Column, exp.Rand, exp.Anonymous):
                value = Sql(for_engine(node.copy(), written_for, rows, {}))
                type_name, text = engine.query(sql("SELECT typeof({0}), CAST({0} AS VARCHAR)", value)).rows[0]
                return None if text is None else _literal(parse_type(type_name).kind, text, column)
        return None

    def condition(node: exp.Expr) -> Sql:
        node = node.unnest()
        if isinstance(node, exp.And | exp.Or):
            return (all_of if isinstance(node, exp.And) else any_of)(*map(condition, node.flatten()))
        if not (isinstance(node.this, exp.Column) and not node.this.table):
            return TRUE
        field = of.column(node.this.name)
        if (column := by_name.get(node.this.name.lower()) or by_name.get(field.column.lower())) is None:
            return TRUE
        is_text, name = column.kind in ("text", "varchar"), identifier(column.name)
        if is_text and field.logical_type not in (None, "string"):  # it is parsed, and what does not parse stays in
            return TRUE
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null) and not node.args.get("negate"):
            return is_null(name) if is_text or column.kind in (*_INTEGERS, *_MOMENTS) else TRUE
        name = sql("{}::text", name) if is_text else name
        if isinstance(node, exp.In):
            choices = [constant(choice, column) for choice in node.expressions]
            return sql("{} IN ({})", name, joined(filter(None, choices))) if choices and all(choices) else TRUE
        bounds = []
        if isinstance(node, exp.Between) and not node.args.get("symmetric"):
            bounds = [(">=", node.args["low"]), ("<=", node.args["high"])]
        elif type(node) in _OPERATORS:
            bounds = [(_OPERATORS[type(node)], node.expression)]
        usable = ((operator, constant(bound, column)) for operator, bound in bounds if operator == "=" or not is_text)
        return all_of(*(sql("{} {} {}", name, Sql(operator), value) for operator, value in usable if value))

    return condition(tree)


def _literal(kind: str, text: str, column: StoredColumn) -> Sql | None:
    if column.kind in _INTEGERS and kind in INTEGER_RANGES:
        return sql("{}", int(text))
    if column.kind in ("text", "varchar") and kind == "varchar" and "\0" not in text:
        return string(text)
    if column.kind in _MOMENTS and kind in ("varchar", *_MOMENTS):
        text = text.removesuffix("+00") if kind == "timestamptz" else text
        is_day = bool(re.fullmatch(_DAY, text))
        if is_day or (re.fullmatch(_MOMENT, text) and (kind, column.kind) != ("varchar", "date")):
            return sql("DATE {}" if is_day else "TIMESTAMP {}", string(text))  # both sessions are in UTC
    return None
