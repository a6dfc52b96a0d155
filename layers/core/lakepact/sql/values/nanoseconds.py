"""A contract's SQL sees times to the microsecond. Where finer digits could change its answer, the query stops."""

import re
from collections.abc import Iterator

from sqlglot import exp

from lakepact.sql.builder import Sql
from lakepact.sql.dialect import Dialect
from lakepact.sql.user.views import ViewColumn, unless_finer
from lakepact.sql.values.timestamps import NO_DIGITS, between_microseconds

_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.In)
_COARSE = (exp.Is, exp.Count, exp.Date, exp.Year, exp.Month, exp.Day, exp.DateTrunc, exp.TimestampTrunc, exp.Extract)
_FINE_UNIT = re.compile(r"micro|nano|epoch|\b[un]s(ec\w*)?\b", re.IGNORECASE)
_FINE_FRACTION = re.compile(r"\.[0-9]{5}0*[1-9]")


def exact_in(tree: exp.Expr, name: str, column: ViewColumn, dialect: Dialect, *, has_star: bool) -> Sql:
    """The column, in a form that gives this SQL its true answer or none."""
    if column.finer == NO_DIGITS:
        return column.sql
    sensitive = [use for use in _uses(tree, name) if not _is_coarse(use)]
    if has_star or not all(map(_is_beside_constants, sensitive)):
        return unless_finer(column, dialect)
    return between_microseconds(column.sql, column.finer, column.type, dialect) if sensitive else column.sql


def _uses(tree: exp.Expr, name: str) -> Iterator[exp.Expr]:
    for found in tree.find_all(exp.Identifier):
        if found.name.lower() == name:
            use: exp.Expr = found
            while isinstance(use.parent, exp.Column | exp.Paren | exp.Min | exp.Max):
                use = use.parent
            yield use


def _is_coarse(use: exp.Expr) -> bool:
    if isinstance(use.parent, exp.Cast):
        return use.parent.to.is_type("date")
    return isinstance(use.parent, _COARSE) and not any(map(_is_fine, _beside(use)))


def _is_beside_constants(use: exp.Expr) -> bool:
    return isinstance(use.parent, _COMPARISONS) and not any(map(_is_fine, _beside(use)))


def _beside(use: exp.Expr) -> Iterator[exp.Expr]:
    others = (other for other in use.parent.iter_expressions() if other is not use) if use.parent else ()
    return (node for other in others for node in other.walk())


def _is_fine(node: exp.Expr) -> bool:
    """Whether it may reach a second's sixth digit."""
    if isinstance(node, exp.Literal | exp.Var):
        return bool(_FINE_UNIT.search(node.name) or _FINE_FRACTION.search(node.name))
    return isinstance(node, exp.Column | exp.Query | exp.Anonymous | exp.UnixToTime | exp.Div)
