"""Whether the value of a SQL rule could give away a sensitive one. When in doubt, it could."""

from collections.abc import Collection, Sequence
from itertools import pairwise, zip_longest

from sqlglot import exp

from lakepact.model.fields import SchemaObject


def discloses_sensitive_value(tree: exp.Expr, objects: Sequence[SchemaObject], undeclared: Collection[str]) -> bool:
    """What the contract does not declare may be anything, so it is treated as sensitive."""
    sensitive = _sensitive_names(objects, undeclared)
    if not sensitive or (isinstance(tree, exp.Select) and all(map(_only_counts, tree.selects))):
        return False
    members = [
        field for schema_object in objects for field in schema_object.walk() if field.column.lower() not in sensitive
    ]
    harmless = {(field.parent.column.lower(), field.column.lower()) for field in members if field.parent}
    whole_rows = {table.alias_or_name.lower() for table in tree.find_all(exp.Table, exp.Subquery)}
    for node in tree.walk():
        # These reach a column without naming it.
        is_indirect = isinstance(node, exp.Star | exp.Columns | exp.PositionalColumn)
        is_renamed = isinstance(node, exp.TableAlias) and bool(node.columns) and isinstance(node.parent, exp.Table)
        is_named = any(name in sensitive and (name, member) not in harmless for name, member in _steps(node))
        is_row = isinstance(node, exp.Column) and node.name.lower() in whole_rows
        if is_renamed or ((is_indirect or is_named or is_row) and not _is_never_returned(node)):
            return True
    return False


def disclosing_outputs(query: exp.Query, objects: Sequence[SchemaObject], undeclared: Collection[str]) -> set[int]:
    """The positions of the columns that could give away a sensitive value, in a query whose stars are spelled out.

    Values are followed by name alone, so a name that is sensitive anywhere in the query is sensitive everywhere.
    """
    sensitive = _sensitive_names(objects, undeclared)
    if not sensitive:
        return set()
    whole_rows = {source.alias_or_name.lower() for source in query.find_all(exp.Table, exp.Subquery)}

    def discloses(output: exp.Expr) -> bool:
        return any(
            isinstance(node, exp.Star | exp.Columns | exp.PositionalColumn | exp.TableColumn)
            or (isinstance(node, exp.Identifier) and node.name.lower() in sensitive)
            or (isinstance(node, exp.Column) and node.name.lower() in whole_rows and not node.table)
            for node in output.unalias().walk(prune=lambda node: isinstance(node, exp.Count | exp.CountIf))
        )

    columns = [column for part in query.find_all(exp.Select, exp.SetOperation) for column in _columns_of(part)]
    while more := {outputs[0].alias_or_name.lower() for outputs in columns if any(map(discloses, outputs))} - sensitive:
        sensitive |= more
    # These pass values on under other names, or in other positions.
    if any(_renames(node) for node in query.walk()) and discloses(query):
        return set(range(len(query.selects)))
    return {at for at, outputs in enumerate(_columns_of(query)) if any(map(discloses, outputs))}


def _columns_of(query: exp.Expr) -> list[list[exp.Expr]]:
    """For each position, what every branch of a union selects there."""
    query = query.unnest()
    if isinstance(query, exp.SetOperation):
        sides = zip_longest(_columns_of(query.left), _columns_of(query.right), fillvalue=list[exp.Expr]())
        return [left + right for left, right in sides]
    return [[output] for output in query.expressions]


def _renames(node: exp.Expr) -> bool:
    return (
        isinstance(node, exp.Unnest | exp.Explode | exp.Lateral | exp.Values)
        or (isinstance(node, exp.TableAlias) and bool(node.columns))
        or (isinstance(node, exp.SetOperation) and bool(node.args.get("by_name")))
        or (isinstance(node, exp.Star) and not isinstance(node.parent, exp.Count))
        or isinstance(node, exp.TableColumn)
    )


def _sensitive_names(objects: Sequence[SchemaObject], undeclared: Collection[str]) -> set[str]:
    fields = [field for schema_object in objects for field in schema_object.walk() if field.holds_sensitive]
    return {*undeclared, *(name.lower() for field in fields for name in (field.name, field.column))}


def _steps(node: exp.Expr) -> list[tuple[str, str]]:
    """Each name in a reference such as `home.code`, with the member that is taken from it, if any."""
    names = [part.name for part in node.parts] if isinstance(node, exp.Column) else []
    names += [node.name] if isinstance(node, exp.Dot) else []
    return [*pairwise([*map(str.lower, names), ""])]


def _only_counts(selected: exp.Expr) -> bool:
    readers = selected.find_all(exp.Column, exp.Star, exp.Columns, exp.PositionalColumn, exp.Query)
    return all(isinstance(reader.find_ancestor(exp.Count, exp.CountIf), exp.Count | exp.CountIf) for reader in readers)


def _is_never_returned(node: exp.Expr) -> bool:
    """Counted, tested, or used to choose rows: none of those returns the value."""
    hiding = (exp.Count, exp.CountIf, exp.Predicate, exp.Where, exp.Group, exp.Having, exp.Order)
    return isinstance(node.find_ancestor(*hiding, exp.Select), hiding)
