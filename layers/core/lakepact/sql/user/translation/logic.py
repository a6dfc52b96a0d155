"""Literals, comparisons, and whatever chooses among values."""

from sqlglot import exp

from lakepact.model.types import BIGINT, BOOLEAN, DOUBLE, INTEGER_RANGES, VARCHAR, ColumnType
from lakepact.sql.builder import joined, sql
from lakepact.sql.user.translation.context import (
    NULL,
    Rule,
    Rules,
    Translation,
    common_type,
    decimal,
    require,
    type_of,
    typed,
)

_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.NullSafeEQ, exp.NullSafeNEQ, exp.Between, exp.In)


def _always(of: ColumnType) -> Rule:
    return lambda _, node: typed(node, of)


def _literal(_: Translation, node: exp.Literal) -> exp.Expr:
    if node.is_string or "e" in node.name.lower():
        return typed(node, VARCHAR if node.is_string else DOUBLE)
    whole, point, decimals = node.name.partition(".")
    require((whole + decimals).isdecimal() and len(decimals) < 20 and int(whole or 0) <= INTEGER_RANGES["bigint"][1])
    return typed(node, decimal(len(decimals)) if point else BIGINT)


def _compare(_: Translation, node: exp.Expr) -> exp.Expr:
    require(not node.args.get("symmetric"))
    common_type(map(type_of, node.iter_expressions()))
    return typed(node, BOOLEAN)


def _is(crossing: Translation, node: exp.Is) -> exp.Expr:
    if isinstance(node.expression, exp.Null):
        return typed(node, BOOLEAN)
    require(type_of(node.this) == type_of(node.expression) == BOOLEAN and not crossing.from_trino)
    template = "({} IS DISTINCT FROM {})" if node.args.get("negate") else "({} IS NOT DISTINCT FROM {})"
    return crossing.write(BOOLEAN, template, node.this, node.expression)


def _of_conditions(_: Translation, node: exp.Expr) -> exp.Expr:
    require(all(type_of(iter_expression) in (BOOLEAN, NULL) for iter_expression in node.iter_expressions()))
    return typed(node, BOOLEAN)


def _one_of(values: list[exp.Expr]) -> ColumnType:
    of = common_type(map(type_of, values))
    # To fit a wide decimal beside a finer one, DuckDB drops the finer one's last digits.
    stored = [type_of(value) for value in values if not value.is_number]
    require(
        of.kind != "decimal" or all(operand_type == of for operand_type in stored if operand_type.kind == "decimal")
    )
    return of


def _branch(_: Translation, node: exp.If) -> exp.Expr:
    subject = node.parent.this if node.arg_key == "ifs" and node.parent else None
    common_type([type_of(node.this), type_of(subject) if subject else BOOLEAN])
    return typed(node, _one_of([each for key in ("true", "false") if (each := node.args.get(key))]))


def _case(_: Translation, node: exp.Case) -> exp.Expr:
    values = [*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default")]
    return typed(node, _one_of([value for value in values if value]))


def _choice(_: Translation, node: exp.Expr) -> exp.Expr:
    return typed(node, _one_of([*node.iter_expressions()]))


def _neighbour(_: Translation, node: exp.Lag | exp.Lead) -> exp.Expr:
    require(not node.args.get("default"))
    return typed(node, type_of(node.this))


def _null_if(_: Translation, node: exp.Nullif) -> exp.Expr:
    common_type(map(type_of, node.iter_expressions()))
    return typed(node, type_of(node.this))


def _extreme(_: Translation, node: exp.Min | exp.Max) -> exp.Expr:
    require(not node.expressions)
    return typed(node, common_type([type_of(node.this)]))


def _greatest_or_least(crossing: Translation, node: exp.Greatest | exp.Least) -> exp.Expr:
    """A null among the values is skipped on DuckDB, and is the answer on Trino."""
    of = _one_of([*node.iter_expressions()])
    function, values = (
        sql("greatest" if isinstance(node, exp.Greatest) else "least"),
        [*map(crossing.text, node.iter_expressions())],
    )
    if node.args.get("ignore_nulls"):
        return crossing.write(
            of, "{}({})", function, joined(sql("coalesce({})", joined([value, *values])) for value in values)
        )
    are_set = joined((sql("{} IS NOT NULL", value) for value in values), " AND ")
    return crossing.write(of, "CASE WHEN {} THEN {}({}) END", are_set, function, joined(values))


def _count(_: Translation, node: exp.Count) -> exp.Expr:
    require(node.this and not node.expressions)
    return typed(node, BIGINT)


RULES: Rules = {
    **dict.fromkeys(_COMPARISONS, _compare),
    **dict.fromkeys([exp.And, exp.Or, exp.Not, exp.LogicalAnd, exp.LogicalOr, exp.Where, exp.Having], _of_conditions),
    **dict.fromkeys([exp.Lag, exp.Lead], _neighbour),
    exp.Coalesce: _choice,
    **dict.fromkeys([exp.Min, exp.Max], _extreme),
    **dict.fromkeys([exp.Greatest, exp.Least], _greatest_or_least),
    **dict.fromkeys([exp.RowNumber, exp.Rank, exp.DenseRank], _always(BIGINT)),
    **dict.fromkeys([exp.Boolean, exp.Exists], _always(BOOLEAN)),
    exp.Null: _always(NULL),
    exp.Literal: _literal,
    exp.Is: _is,
    exp.If: _branch,
    exp.Case: _case,
    exp.Nullif: _null_if,
    exp.Count: _count,
}
