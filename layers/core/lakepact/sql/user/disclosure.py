"""Whether the value of a SQL rule could give away a sensitive one. When in doubt, it could."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from sqlglot import exp

from lakepact.model.fields import SchemaObject


def discloses_sensitive_value(tree: exp.Expr, objects: Sequence[SchemaObject], undeclared: Collection[str]) -> bool:
    """What the contract does not declare may be anything, so it is treated as sensitive."""
    fields = [field for schema_object in objects for field in schema_object.walk() if field.holds_sensitive]
    sensitive = {*undeclared, *(name.lower() for field in fields for name in (field.name, field.column))}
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
