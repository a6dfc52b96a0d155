"""SQL rules that are plain aggregates over their own object. They can share its scan, and may have a state."""

import math
import re
from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal

from sqlglot import exp

from lakepact.sql.builder import Sql, sql, string
from lakepact.sql.merging import exact_sum
from lakepact.sql.metric_query import MetricState, Row

_COUNTS = (exp.Count, exp.CountIf)
_MERGEABLE = (*_COUNTS, exp.Sum, exp.Avg, exp.Min, exp.Max)
# Each skips nulls, so a row can be left out by giving it one.
_AGGREGATES = (*_MERGEABLE, exp.Stddev, exp.StddevPop, exp.StddevSamp, exp.Variance, exp.VariancePop)
_AGGREGATES_OF_TRUTH = (exp.LogicalAnd, exp.LogicalOr)

_INTEGER, _DECIMAL = re.compile("hugeint|bigint|integer|smallint|tinyint"), re.compile(r"decimal\((\d+), ?(\d+)\)")
_ORDERED_AS_TEXT = re.compile(r"varchar(\(\d+\))?|date|timestamp(\(\d+\))?")

Write = Callable[[exp.Expr], Sql]
Merged = tuple[int | float | Decimal | str | None, str]  # a value, and its type


def over_all_rows(tree: exp.Expr, condition: exp.Expr | None) -> exp.Expr | None:
    """The rule's one value, with its WHERE and the condition moved into each aggregate. None if it is not that plain.

    A FILTER would not do: Trino computes the argument even in the rows that a filter leaves out, and may fail there.
    """
    if not isinstance(tree, exp.Select) or len(tree.selects) != 1:
        return None
    if {key for key, value in tree.args.items() if value} - {"where"} != {"expressions", "from_"}:
        return None
    source, where = tree.args["from_"].this, tree.args.get("where")
    value = exp.Paren(this=tree.selects[0].unalias().copy())
    is_nested = any(node is not tree for node in tree.find_all(exp.Query, exp.Window, exp.Lambda, exp.Order))
    if not isinstance(source, exp.Table) or source.args.get("joins") or is_nested or not _is_plain(value):
        return None
    for aggregate in aggregates_in(value):
        own = aggregate.parent.expression if isinstance(aggregate.parent, exp.Filter) else None
        if conditions := [part.copy() for part in (condition, where and where.this, own and own.this) if part]:
            distinct = aggregate.this if isinstance(aggregate.this, exp.Distinct) else None
            given = distinct.expressions[0] if distinct else aggregate.this
            argument = exp.Literal.number(1) if isinstance(given, exp.Star) else given.copy()
            given.replace(exp.Case(ifs=[exp.If(this=exp.and_(*conditions), true=argument)]))
        if own and aggregate.parent:
            aggregate.parent.replace(aggregate)
    return value


def aggregates_in(value: exp.Expr) -> list[exp.Expr]:
    return list(value.find_all(*_AGGREGATES, *_AGGREGATES_OF_TRUTH))


def _is_plain(value: exp.Expr) -> bool:
    aggregates = aggregates_in(value)
    for aggregate in aggregates:
        is_distinct = isinstance(aggregate.this, exp.Distinct)
        if not aggregate.this or aggregate.expressions or (is_distinct and len(aggregate.this.expressions) != 1):
            return False
    aggregate_ids = {
        id(aggregate.parent if isinstance(aggregate.parent, exp.Filter) else aggregate) for aggregate in aggregates
    }
    outside = (
        node for node in value.walk(prune=lambda node: id(node) in aggregate_ids) if id(node) not in aggregate_ids
    )
    # A function that sqlglot does not know may be an aggregate too.
    unknown = (exp.Column, exp.Star, exp.AggFunc, exp.Anonymous, exp.Filter)
    return bool(aggregates) and not any(isinstance(node, unknown) for node in outside)


def state_of_rule(value: exp.Expr, write: Write, dialect: str) -> MetricState | None:
    """In the engine's own SQL. Each group also gives its types, which decide how the total would have been rounded."""
    aggregates = aggregates_in(value)
    if value.find(exp.Collate) or not all(
        isinstance(aggregate, _MERGEABLE) and not isinstance(aggregate.this, exp.Distinct) for aggregate in aggregates
    ):
        return None
    partials = [_partials(aggregate, write) for aggregate in aggregates]

    def merge(rows: Sequence[Row]) -> Row | Sql | None:
        found = [
            _merged(aggregate, [row[3 * at : 3 * at + 3] for row in rows], dialect)
            for at, aggregate in enumerate(aggregates)
        ]
        if not all(found):
            return None
        if value.unnest() is aggregates[0] and found[0] and not isinstance(found[0][0], str):
            return [found[0][0]]
        constant = value.copy()
        for node, (result, of) in zip(aggregates_in(constant), filter(None, found), strict=True):
            text = f"{result:f}" if isinstance(result, Decimal) else str(result)
            node.replace(
                exp.Var(this=sql("CAST({} AS {})", Sql("NULL") if result is None else string(text), Sql(of)).text)
            )
        return Sql(write(constant).text)

    return MetricState([partial for three in partials for partial in three], merge, always_merges=False)


def _partials(aggregate: exp.Expr, write: Write) -> tuple[Sql, Sql, Sql]:
    """Its value as text, its type, and for a mean the count."""
    whole, is_mean = write(aggregate), isinstance(aggregate, exp.Avg)
    value = sql("sum({})", write(aggregate.this)) if is_mean else whole
    count = sql("count({})", write(aggregate.this)) if is_mean else sql("count(*)")
    return sql("CAST({} AS VARCHAR)", value), sql("typeof({})", whole), count


def _merged(aggregate: exp.Expr, groups: Sequence[Row], dialect: str) -> Merged | None:
    """None where only the engine can say: for other types, NaN and overflow."""
    if not groups:
        return None
    of, texts = groups[0][1].lower(), [text for text, _, _ in groups if text is not None]
    is_extreme, choose = isinstance(aggregate, exp.Min | exp.Max), min if isinstance(aggregate, exp.Min) else max
    if is_extreme and _ORDERED_AS_TEXT.fullmatch(of):
        are_ordered = of.startswith("varchar") or all(re.fullmatch("[0-9]{4}-[-0-9 :.]+", text) for text in texts)
        return (choose(texts, default=None), of) if are_ordered else None
    digits = _DECIMAL.fullmatch(of)
    if not (digits or of == "double" or _INTEGER.fullmatch(of)):
        return None
    numbers = [*map(Decimal, texts)]
    if not numbers or not all(number.is_finite() for number in numbers):
        return None if numbers else (None, of)
    result = choose(numbers) if is_extreme else exact_sum(numbers)
    divisor = sum(count for _, _, count in groups) if isinstance(aggregate, exp.Avg) else 1
    if digits:
        wide = Context(prec=100, rounding=ROUND_HALF_UP)
        rounded = wide.quantize(wide.divide(result, divisor), Decimal(1).scaleb(-int(digits[2])))
        return (rounded, of) if rounded.adjusted() < int(digits[1]) - int(digits[2]) else None
    if of == "double":
        # Trino rounds the sum before it divides, and DuckDB only afterwards.
        mean = float(result) / divisor if dialect == "trino" else float(Context(prec=100).divide(result, divisor))
        return (mean, of) if math.isfinite(float(result)) else None
    return (int(result), of) if -(2**63) <= result < 2**63 else None
