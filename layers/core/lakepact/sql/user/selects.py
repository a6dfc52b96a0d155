"""A vetted SELECT of the user's, bound to the relations that it reads."""

from collections.abc import Sequence
from datetime import datetime

from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError

from lakepact.contracts.rules.user_sql import OBJECT, point_at_views, view_name
from lakepact.errors import CannotVerify
from lakepact.model.user_sql import UserSql
from lakepact.sql.builder import Sql, identifier, joined, sql
from lakepact.sql.user.current_time import at_fixed_time


def as_of_time(select: UserSql, as_of: datetime, *, has_one_input: bool = False) -> exp.Expr:
    """The tree, with the current time fixed at `as_of`, and each table replaced by `view_name` of its index."""
    tree = at_fixed_time(select.read_by("duckdb")[1], as_of)
    for table in tree.find_all(exp.Table):
        if has_one_input and OBJECT in table.meta:
            table.meta[OBJECT] = 0
    point_at_views(tree)
    return tree


def written(tree: exp.Expr) -> Sql:
    try:
        return Sql(tree.sql("duckdb", unsupported_level=ErrorLevel.RAISE))
    except SqlglotError as error:
        raise CannotVerify(f"the SQL cannot be written for DuckDB: {error}") from None


def bound(tree: exp.Expr, inputs: Sequence[Sql]) -> Sql:
    """The SELECT as a relation that reads these inputs."""
    views = (sql("{} AS ({})", identifier(view_name(index)), relation) for index, relation in enumerate(inputs))
    return sql("(WITH {} SELECT * FROM ({}))", joined(views), written(tree))


def repeated_name(tree: exp.Expr, names: Sequence[str], given: Sequence[str]) -> str | None:
    """Of two columns with one name, DuckDB calls the second `name_1`. Such a name is neither given nor in the SQL."""
    spelled = {name.lower() for name in [*given, *(node.name for node in tree.find_all(exp.Identifier))]}
    seen = set[str]()
    for name in map(str.lower, names):
        stem, _, number = name.rpartition("_")
        if number.isdigit() and stem in seen and name not in spelled:
            return stem
        seen.add(name)
    return None
