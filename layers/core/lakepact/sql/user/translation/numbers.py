"""Arithmetic. Trino divides whole numbers and decimals as such, and DuckDB as doubles."""

from sqlglot import exp

from lakepact.model.types import BIGINT, BOOLEAN, DOUBLE, ColumnType
from lakepact.sql import guards
from lakepact.sql.builder import Sql
from lakepact.sql.user.translation import times
from lakepact.sql.user.translation.context import (
    Rules,
    Translation,
    common_type,
    decimal,
    family,
    require,
    scale_of,
    type_of,
    typed,
    whole_number,
)


def _result(*operands: exp.Expr) -> ColumnType:
    """The engines widen a real at different points, so no arithmetic is done on one."""
    types = [type_of(operand) for operand in operands]
    require(all(family(operand_type) == "number" and operand_type.kind != "real" for operand_type in types))
    return common_type(types)


def _add(crossing: Translation, node: exp.Add | exp.Sub) -> exp.Expr:
    if family(type_of(node.left)) == "moment":
        return times.add(crossing, node)
    return typed(node, _result(node.left, node.right))


def _multiply(_: Translation, node: exp.Mul) -> exp.Expr:
    of = _result(node.left, node.right)
    scale = sum(type_of(operand).scale or 0 for operand in (node.left, node.right))
    return typed(node, decimal(scale) if of.kind == "decimal" else of)


def _of_whole_numbers(crossing: Translation, node: exp.Mod | exp.IntDiv) -> exp.Expr:
    require(_result(node.left, node.right) == BIGINT)
    return typed(node, BIGINT) if isinstance(node, exp.Mod) else _quotient(crossing, node.left, node.right, BIGINT)


def _divide(crossing: Translation, node: exp.Div) -> exp.Expr:
    of = _result(node.left, node.right)
    keeps_type = crossing.from_trino or (of == BIGINT and node.args.get("typed"))
    return _quotient(crossing, node.left, node.right, of if keeps_type else DOUBLE)


def _quotient(crossing: Translation, top: exp.Expr, bottom: exp.Expr, of: ColumnType) -> exp.Expr:
    if of == BIGINT:
        return crossing.write(of, "({} / {})" if crossing.to_trino else "({} // {})", top, bottom)
    if of.scale is None:
        # Dividing by zero leads to NaN, which the engines compare differently.
        divisor = "CASE WHEN {1} = 0 AND {0} IS NOT NULL THEN {2} ELSE CAST({1} AS DOUBLE) END"
        return crossing.write(
            of, "(CAST({0} AS DOUBLE) / " + divisor + ")", top, bottom, crossing.stop(guards.ZERO_DIVISOR)
        )
    # Trino rounds a quotient of decimals, half up, to the larger of their scales. This is that, in whole numbers.
    zeros = of.scale - (type_of(top).scale or 0) + (type_of(bottom).scale or 0)
    numerator = crossing.write(BIGINT, "{} * {}", _digits(crossing, top), 10**zeros)
    rounded = "CAST((2 * {0} + sign({0}) * abs({1})) // (2 * {1}) AS DECIMAL(38, 0))"
    unit = Sql(f"0.{1:0{of.scale}}" if of.scale else "1")
    return crossing.write(of, "(" + rounded + " * {2})", numerator, _digits(crossing, bottom), unit)


def _digits(crossing: Translation, number: exp.Expr) -> exp.Expr:
    """An exact number without its decimal point."""
    scale, whole = type_of(number).scale or 0, crossing.dialect.type_name(crossing.dialect.whole_number)
    return crossing.write(BIGINT, "CAST(CAST({} AS DECIMAL(38, {})) * {} AS {})", number, scale, 10**scale, whole)


def _sum(_: Translation, node: exp.Sum) -> exp.Expr:
    return typed(node, _result(node.this))


def _average(crossing: Translation, node: exp.Avg) -> exp.Expr:
    of = _result(node.this)
    require(crossing.written_for not in ("tsql", "redshift"))  # theirs is whole for whole numbers
    if of.kind != "decimal":
        return typed(node, DOUBLE)
    require(not isinstance(node.parent, exp.Window | exp.Filter) and not isinstance(node.this, exp.Distinct))
    total, count = crossing.write(of, "sum({})", node.this), crossing.write(BIGINT, "nullif(count({}), 0)", node.this)
    return _quotient(crossing, total, count, of if crossing.from_trino else DOUBLE)


def _count_if(crossing: Translation, node: exp.CountIf) -> exp.Expr:
    """Over no rows, or only nulls, Trino counts 0 and DuckDB null."""
    require(type_of(node.this) == BOOLEAN)
    if crossing.from_duckdb:
        return crossing.write(BIGINT, "sum(CAST({} AS INTEGER))", node.this)
    return crossing.write(BIGINT, "count(CASE WHEN {} THEN 1 END)", node.this)


def _round(crossing: Translation, node: exp.Round) -> exp.Expr:
    of, decimals = _result(node.this), node.args.get("decimals")
    digits = whole_number(decimals) if decimals else 0
    require(0 <= digits <= 15)
    if of.scale is not None and not (decimals and crossing.from_trino):
        of = decimal(min(of.scale, digits))
    rounded = crossing.write(of, "round({}, {})", node.this, digits)
    if of != DOUBLE or not digits:
        return rounded
    # 0.125 is exactly halfway, and both round it up. 2.675 is stored a little short of that, and they differ.
    is_close = crossing.write(BOOLEAN, "abs(abs({} * {}) % 1 - 5e-1) < 1e-6", node.this, 10**digits)
    is_inexact = crossing.write(BOOLEAN, "({} * {}) % 1 <> 0", node.this, 2 ** (digits + 1))
    template = "CASE WHEN {} AND {} THEN {} ELSE {} END"
    return crossing.write(of, template, is_close, is_inexact, crossing.stop(guards.HALFWAY), rounded)


def _floor_or_ceiling(crossing: Translation, node: exp.Floor | exp.Ceil) -> exp.Expr:
    of = _result(node.this)
    require(len([*node.iter_expressions()]) == 1)
    if of != BIGINT:
        return typed(node, of if scale_of(of) is None else decimal(0))
    if crossing.from_duckdb:
        return crossing.write(DOUBLE, "CAST({} AS DOUBLE)", node.this)
    return crossing.write(of, "{}", node.this)


def _signed(_: Translation, node: exp.Neg | exp.Abs) -> exp.Expr:
    require(family(type_of(node.this)) == "number")
    return typed(node, type_of(node.this))


RULES: Rules = {
    **dict.fromkeys([exp.Add, exp.Sub], _add),
    **dict.fromkeys([exp.Mod, exp.IntDiv], _of_whole_numbers),
    **dict.fromkeys([exp.Floor, exp.Ceil], _floor_or_ceiling),
    **dict.fromkeys([exp.Neg, exp.Abs], _signed),
    exp.Mul: _multiply,
    exp.Div: _divide,
    exp.Sum: _sum,
    exp.Avg: _average,
    exp.CountIf: _count_if,
    exp.Round: _round,
}
