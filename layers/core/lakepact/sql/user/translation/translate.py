"""Walk a query from its leaves up, knowing the type of each name, and apply each node's rule."""

from collections.abc import Mapping
from contextlib import suppress

from sqlglot import exp
from sqlglot.errors import SqlglotError

from lakepact.errors import CannotVerify
from lakepact.model.types import ColumnType
from lakepact.sql.user.translation import casts, logic, numbers, texts, times
from lakepact.sql.user.translation.context import (
    UNKNOWN,
    Differs,
    Translation,
    common_type,
    require,
    simplified,
    type_inside,
    type_of,
    typed,
)
from lakepact.words import shortened

Columns = Mapping[str, ColumnType]

_RULES = casts.RULES | logic.RULES | numbers.RULES | texts.RULES | times.RULES
# The parts of a query that mean the same, each with the clauses that it may have.
_CLAUSES: dict[type[exp.Expr], str] = {
    exp.Select: "expressions distinct from_ joins where group having order limit offset with_",
    **dict.fromkeys([exp.Union, exp.Intersect, exp.Except], "this expression distinct order limit with_"),
    **dict.fromkeys([exp.Subquery, exp.Table, exp.CTE, exp.Alias], "this alias"),
    **dict.fromkeys([exp.From, exp.Paren], "this"),
    **dict.fromkeys([exp.With, exp.Group, exp.Order, exp.Distinct, exp.Tuple], "expressions"),
    **dict.fromkeys([exp.Limit, exp.Offset], "expression"),
    exp.Join: "this on using side kind",
    exp.Unnest: "expressions alias",
    exp.Ordered: "this desc nulls_first",
    exp.Filter: "this expression",
    exp.Window: "this partition_by order spec over",
    exp.WindowSpec: "kind start start_side end end_side",
    exp.Star: "",
}
_LEAVES = (exp.Identifier, exp.TableAlias, exp.Var, exp.DataType)
_SOURCES_FIRST = {"with": 0, "from": 1, "join": 1}  # they define the names that the rest uses


def translate(tree: exp.Expr, crossing: Translation, tables: Mapping[str, Columns]) -> exp.Expr:
    """Raises CannotVerify, naming what could differ."""
    holder = exp.Paren(this=tree)
    _Translator(crossing, tables).visit(tree, tree.copy())
    result: exp.Expr = holder.this.pop()
    if type_of(result).kind == "real":
        raise CannotVerify("its value is a 32-bit float, which each engine widens in its own way; cast it to DOUBLE")
    return result


def _outputs(query: exp.Expr) -> list[exp.Expr]:
    """Where they are matched by position, which a star leaves open."""
    require(isinstance(query, exp.Query) and not query.is_star)
    return [*query.selects] if isinstance(query, exp.Query) else []


class _Translator:
    def __init__(self, crossing: Translation, tables: Mapping[str, Columns]) -> None:
        self._crossing, self._tables = crossing, tables
        self._by_name: dict[str, ColumnType] = {}
        for columns in tables.values():
            for name, of in columns.items():
                self._learn(name, simplified(of))

    def visit(self, node: exp.Expr, as_written: exp.Expr) -> None:
        if isinstance(node, _LEAVES):
            return
        children = list(zip(node.iter_expressions(), as_written.iter_expressions(), strict=True))
        for child, original in sorted(children, key=lambda pair: _SOURCES_FIRST.get(pair[0].key, 2)):
            self.visit(child, original)
        try:
            rule = _RULES.get(type(node))
            rewritten = rule(self._crossing, node) if rule else typed(node, self._type_of_part(node))
        except (Differs, SqlglotError):
            written_for, engine = self._crossing.written_for, self._crossing.dialect.name
            words = shortened(as_written.sql(written_for), 60)
            raise CannotVerify(f"it is written for {written_for}, and {words} could differ on {engine}") from None
        if rewritten is not node:
            node.replace(rewritten)

    def _learn(self, name: str, of: ColumnType) -> None:
        """A name that has two types is of no known type, which is the safe answer."""
        self._by_name[name.lower()] = of if self._by_name.get(name.lower(), of) == of else UNKNOWN

    def _type_of_part(self, node: exp.Expr) -> ColumnType:
        if isinstance(node, exp.Column):
            return self._type_of_column(node)
        require(type(node) in _CLAUSES)
        require({key for key, value in node.args.items() if value} <= {*_CLAUSES[type(node)].split()})
        self._learn_renamed(node)
        match node:
            case exp.Alias():
                self._learn(node.alias, type_of(node.this))
            case exp.Join():
                require(node.kind in ("", "INNER", "OUTER", "CROSS"))
                for name in node.args.get("using") or ():
                    common_type([self._by_name.get(name.name.lower(), UNKNOWN)])
            case exp.Ordered():
                common_type([type_of(node.this)])
            case exp.SetOperation():
                return self._type_of_union(node)
            case exp.Select() | exp.Distinct():
                require(isinstance(node, exp.Select) or len(node.expressions) <= 1)
                return type_of(node.expressions[0]) if len(node.expressions) == 1 else UNKNOWN
        return type_of(node.this) if isinstance(node.this, exp.Expr) else UNKNOWN

    def _learn_renamed(self, source: exp.Expr) -> None:
        names = source.alias_column_names if isinstance(source, exp.Table | exp.Subquery | exp.CTE | exp.Unnest) else []
        if isinstance(source, exp.Unnest):
            # Trino spreads the fields of a struct over several columns, and DuckDB does not.
            arrays = [type_of(expression) for expression in source.expressions]
            require(len(arrays) == len(names) == 1 and arrays[0].kind == "array")
            self._learn(names[0], common_type([type_inside(arrays[0], ["item"])]))
        elif names:
            for name, output in zip(names, _outputs(source.this), strict=False):
                self._learn(name, type_of(output))

    def _type_of_union(self, node: exp.SetOperation) -> ColumnType:
        outputs = _outputs(node.left)
        for first, other in zip(outputs, _outputs(node.right), strict=False):
            typed(first, common_type([type_of(first), type_of(other)]))
            self._learn(first.alias_or_name, type_of(first))
        return type_of(outputs[0]) if len(outputs) == 1 else UNKNOWN

    def _type_of_column(self, column: exp.Column) -> ColumnType:
        path, select = [part.name.lower() for part in column.parts], column.parent_select
        clauses = [select.args.get("from_"), *(select.args.get("joins") or ())] if select else []
        sources = {clause.this.alias_or_name.lower(): clause.this for clause in clauses if clause}
        is_qualified = len(path) > 1 and (path[0] in sources or path[0] not in self._by_name)
        name, *members = path[is_qualified:]
        of = self._by_name.get(name, UNKNOWN)
        # Where the name plainly belongs to one of the contract's tables, its other uses do not matter.
        with suppress(KeyError, ValueError):
            (source,) = [sources[path[0]]] if is_qualified else sources.values()
            if isinstance(source, exp.Table) and (is_qualified or not column.find_ancestor(exp.Order, exp.Having)):
                of = simplified(self._tables[source.name][name])
        return type_inside(of, members)
