"""Derive column lineage from a SELECT over one table, on sqlglot's scopes. What is not understood is a gap."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope, walk_in_scope

from lakepact.gate.records import Origin, Use
from lakepact.gate.reports import Lineage

_STRENGTH: tuple[Use, ...] = ("identity", "transformation", "aggregation")
_ROW_CLAUSES: dict[str, Use] = {
    **dict.fromkeys(["where", "having", "qualify", "limit", "offset"], "filter"),
    **dict.fromkeys(["group", "distinct"], "group_by"),
    "order": "sort",
}


class _Gap(Exception):
    """The message says what could not be followed."""


def column_lineage(tree: exp.Expr, table: str, columns: dict[str, str], outputs: Sequence[str]) -> Lineage:
    """`columns` are the table's, with their types. `outputs` are the query's, as the engine names them."""
    try:
        tracer = _Tracer(tree, table, columns)
        if len(tracer.names(tracer.root)) != len(outputs):
            raise _Gap("its columns cannot be listed without running it")
    except _Gap as gap:
        return Lineage(dict.fromkeys(outputs), gap=str(gap))
    found: dict[str, frozenset[Origin] | None] = dict.fromkeys(outputs)
    gaps, rows = [], frozenset[Origin]()
    for position, name in enumerate(outputs):
        try:
            found[name] = frozenset(tracer.output(tracer.root, position))
        except _Gap as gap:
            gaps.append(f"{name}: {gap}")
    try:
        rows = frozenset(tracer.row_influences())
    except _Gap as gap:
        gaps.append(str(gap))
    return Lineage(found, rows, gaps[0] if gaps else None)


class _Tracer:
    def __init__(self, tree: exp.Expr, table: str, columns: dict[str, str]) -> None:
        if tree.find(exp.Columns, exp.PositionalColumn):
            raise _Gap("it picks columns by pattern or by position")
        if any(cte.recursive for cte in tree.find_all(exp.With)):
            raise _Gap("it is recursive")
        if any(source.name == table and source.alias_column_names for source in tree.find_all(exp.Table)):
            raise _Gap("it renames the source's columns by position")
        self._table, self._spelling = table, {name.lower(): name for name in columns}
        try:
            qualified = qualify(tree.copy(), dialect="duckdb", schema={table: columns}, validate_qualify_columns=False)
            scopes = traverse_scope(qualified)
        except SqlglotError:
            raise _Gap("its names cannot be resolved without running it") from None
        self._scopes = {id(scope.expression): scope for scope in scopes}
        self._outputs: dict[tuple[int, int], set[Origin]] = {}
        self.root = scopes[-1]

    def names(self, scope: Scope) -> list[str]:
        query = scope.expression.unnest()
        if isinstance(query, exp.SetOperation):
            left, right = (self.names(self._scope_of(side)) for side in (query.left, query.right))
            return [*dict.fromkeys(left + right)] if query.args.get("by_name") else left
        if not isinstance(query, exp.Select) or any(select.is_star for select in query.selects):
            raise _Gap("its columns cannot be listed without running it")
        return [select.alias_or_name for select in query.selects]

    def output(self, scope: Scope, position: int) -> set[Origin]:
        if (key := (id(scope), position)) not in self._outputs:
            query = scope.expression.unnest()
            if isinstance(query, exp.SetOperation):
                sides = [query.left] if isinstance(query, exp.Except) else [query.left, query.right]
                name = self.names(scope)[position] if query.args.get("by_name") else None
                found = [self._side(self._scope_of(side), position, name) for side in sides]
                self._outputs[key] = set[Origin]().union(*found)
            elif isinstance(query, exp.Select):
                self._outputs[key] = self._value(query.selects[position].unalias(), self._scope_of(query))
        return self._outputs[key]

    def _side(self, scope: Scope, position: int, name: str | None) -> set[Origin]:
        names = self.names(scope)
        if name is None:
            return self.output(scope, position)
        return self.output(scope, names.index(name)) if name in names else set()

    def row_influences(self) -> Iterator[Origin]:
        for scope in self._scopes.values():
            for origins, use in self._clauses(scope):
                yield from (Origin(origin.column, use) for origin in origins)

    def _clauses(self, scope: Scope) -> Iterator[tuple[set[Origin], Use]]:
        query = scope.expression
        if not isinstance(query, exp.Select | exp.SetOperation):
            return
        for key, use in _ROW_CLAUSES.items():
            clause = query.args.get(key)
            if isinstance(clause, exp.Expr):
                yield self._value(clause, scope), use
            if _takes_every_column(clause):
                yield self._whole_row(scope, without_aggregates=key == "group"), use
        if isinstance(query, exp.Except | exp.Intersect):
            yield from ((self._whole_row(self._scope_of(side)), "filter") for side in (query.left, query.right))
        for join in query.args.get("joins") or ():
            if join.method or join.args.get("using"):
                raise _Gap("a join does not say on which columns")
            yield (self._value(join.args["on"], scope) if join.args.get("on") else set()), "join"
        for array in (node for node in walk_in_scope(query) if isinstance(node, exp.Explode | exp.Unnest)):
            yield self._arguments(array, scope), "join"  # a row is repeated for each element

    def _whole_row(self, scope: Scope, *, without_aggregates: bool = False) -> set[Origin]:
        selects = scope.expression.selects if isinstance(scope.expression, exp.Select) else []
        skipped = {at for at, select in enumerate(selects) if without_aggregates and select.find(exp.AggFunc)}
        positions = set(range(len(self.names(scope)))) - skipped
        return set[Origin]().union(*(self.output(scope, position) for position in positions))

    def _value(self, node: exp.Expr, scope: Scope) -> set[Origin]:
        while isinstance(node, exp.Paren):
            node = node.this
        if isinstance(node, exp.Column):
            return self._column(node, scope)
        if isinstance(node, exp.Query):
            inner = self._scope_of(node)
            return _at_least("transformation", self._whole_row(inner))
        if isinstance(node, exp.TableColumn) or (isinstance(node, exp.Star) and not isinstance(node.parent, exp.Count)):
            raise _Gap("it takes a whole row as one value")
        found = self._arguments(node, scope)
        if isinstance(node, exp.Window) and node.args.get("alias"):
            found |= set[Origin]().union(*(self._arguments(window, scope) for window in _named_windows(scope)))
        return _at_least("aggregation" if isinstance(node, exp.AggFunc) else "transformation", found)

    def _arguments(self, node: exp.Expr, scope: Scope) -> set[Origin]:
        return set[Origin]().union(*(self._value(child, scope) for child in node.iter_expressions()))

    def _column(self, column: exp.Column, scope: Scope) -> set[Origin]:
        owner: Scope | None = scope
        while owner and column.table not in owner.sources:
            owner = owner.parent
        source = owner.sources[column.table] if owner else None
        if isinstance(source, exp.Table) and source.name == self._table and column.name in self._spelling:
            return {Origin(self._spelling[column.name], "identity")}
        if owner and isinstance(source, Scope) and isinstance(source.expression, exp.UDTF):
            return _at_least("transformation", self._arguments(source.expression, owner))
        if not column.table and column.find_ancestor(exp.Order, exp.Distinct, exp.Having, exp.Qualify):
            source = scope  # such a clause may name the query's own columns
        if isinstance(source, Scope):
            with suppress(ValueError):
                return self.output(source, self.names(source).index(column.name))
        raise _Gap(f"it is not clear where {column.name} comes from")

    def _scope_of(self, query: exp.Expr) -> Scope:
        if scope := self._scopes.get(id(query.unnest())):
            return scope
        raise _Gap("a subquery cannot be followed")


def _takes_every_column(clause: object) -> bool:
    """DISTINCT, UNION, GROUP BY ALL and ORDER BY ALL."""
    if isinstance(clause, exp.Order):
        return any(isinstance(expression.this, exp.Var) for expression in clause.expressions)
    if isinstance(clause, exp.Group):
        return bool(clause.args.get("all"))
    return clause is True or (isinstance(clause, exp.Distinct) and not clause.args.get("on"))


def _named_windows(scope: Scope) -> list[exp.Expr]:
    return scope.expression.args.get("windows") or []


def _at_least(use: Use, origins: set[Origin]) -> set[Origin]:
    return {Origin(origin.column, max(origin.use, use, key=_STRENGTH.index)) for origin in origins}
