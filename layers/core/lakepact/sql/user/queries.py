"""A contract's own SELECT, bound to the tables of this run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from lakepact.contracts.rules.user_sql import point_at_views, view_name
from lakepact.model.user_sql import UserSql
from lakepact.sql.builder import Sql, identifier, joined, sql
from lakepact.sql.rows import Rows
from lakepact.sql.user.binding import View, for_engine, prepared, type_dates, view_for
from lakepact.sql.user.views import undeclared_names

_MAX_RECURSION = 10  # Trino's


@dataclass(frozen=True)
class BoundQuery:
    rows: Rows  # of the rule's own object
    tables: Sequence[Rows]
    views: dict[str, View]  # one for each of the tables, by the name that the tree calls it
    tree: exp.Expr
    written_for: str
    reads_unnamed_columns: bool

    @property
    def undeclared(self) -> set[str]:
        return set[str]().union(*(undeclared_names(table.object.fields, table.table.columns) for table in self.tables))

    def text_of(self, tree: exp.Expr) -> Sql:
        return Sql(for_engine(tree.copy(), self.written_for, self.rows, self.views))

    def with_views(self, query: Sql) -> Sql:
        definitions = [
            sql("{} AS ({})", identifier(name), table.select(_select_list(view)))
            for table, (name, view) in zip(self.tables, self.views.items(), strict=True)
        ]
        return sql("WITH {} {}", joined(definitions), query) if definitions else query

    @property
    def passes(self) -> int:
        """How many times it reads the contract's tables. Trino reads a WITH query again wherever it is named."""
        of_ctes: dict[str, int] = {}

        def within(query: exp.Expr) -> int:
            nodes = query.walk(prune=lambda node: isinstance(node, exp.With))
            return sum(of_ctes.get(node.name, 1) for node in nodes if isinstance(node, exp.Table))

        for cte in sorted(self.tree.find_all(exp.CTE), key=lambda node: (-node.depth, node.index or 0)) * 2:
            repeats = _MAX_RECURSION if isinstance(cte.parent, exp.With) and cte.parent.recursive else 1
            of_ctes[cte.alias] = max(of_ctes.get(cte.alias, 1), within(cte.this) * repeats)
        return max(1, within(self.tree))


def bind_query(query: UserSql, rows: Rows, tables: Sequence[Rows]) -> BoundQuery:
    """The rule's row filter narrows its own object, wherever the query names it."""
    tables = [replace(table, row_filter=rows.row_filter) if table.object is rows.object else table for table in tables]
    written_for, tree = prepared(query, rows)
    point_at_views(tree)
    names, is_whole = {name.name.lower() for name in tree.find_all(exp.Identifier)}, reads_unnamed_columns(tree)
    views = {
        view_name(at): view_for(table, tree, names, written_for, whole=is_whole) for at, table in enumerate(tables)
    }
    type_dates(tree, [*views.values()])
    return BoundQuery(rows, tables, views, tree, written_for, is_whole)


def reads_unnamed_columns(tree: exp.Expr) -> bool:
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
