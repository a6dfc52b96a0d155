"""Read a `failedRows` query. One that only picks rows of its own object is run as a test of each row."""

from sqlglot import exp

from lakepact.checks import metrics
from lakepact.model.fields import SchemaObject
from lakepact.model.user_sql import UserSql

# With any of these, the query may return more rows than its WHERE picks, or fewer. sqlglot calls a function that it
# does not know anonymous, and that may be an aggregate.
_CHANGES_THE_ROWS = (exp.AggFunc, exp.Anonymous, exp.Explode, exp.Unnest, exp.Window, exp.Query, exp.Columns)
_NOT_OF_ONE_ROW = (exp.Query, exp.AggFunc, exp.Window, exp.Star, exp.Columns, exp.PositionalColumn)


def failed_rows_metric(query: UserSql, own: SchemaObject) -> metrics.SelectedRows | metrics.ReturnedRows:
    conditions = {dialect: found for dialect, tree in query.trees.items() if (found := _row_condition(tree.copy()))}
    if query.objects != (own,) or len(conditions) < len(query.trees):
        return metrics.ReturnedRows(query)
    return metrics.SelectedRows(query, UserSql(query.text, conditions, ()))


def _row_condition(tree: exp.Expr) -> exp.Expr | None:
    """Of `SELECT … FROM {object} WHERE condition`, without the table's name before its columns."""
    clauses = {key for key, value in tree.args.items() if value}
    if not isinstance(tree, exp.Select) or clauses - {"where"} != {"expressions", "from_"}:
        return None
    source = tree.args["from_"].this
    if not isinstance(source, exp.Table) or source.args.get("joins") or source.alias_column_names:
        return None
    condition: exp.Expr = tree.args["where"].this if "where" in clauses else exp.true()
    if condition.find(*_NOT_OF_ONE_ROW) or any(selected.find(*_CHANGES_THE_ROWS) for selected in tree.selects):
        return None
    table = source.alias_or_name.lower()
    not_columns = {table, *(selected.alias.lower() for selected in tree.selects)}
    holder = exp.Paren(this=condition.copy())
    for column in list(holder.find_all(exp.Column)):
        parts = column.parts
        parts = parts[1:] if len(parts) > 1 and parts[0].name.lower() == table else parts
        if parts[0].name.lower() in not_columns or len(column.parts) > 2:
            return None
        column.replace(exp.Column(this=parts[-1], table=parts[0] if len(parts) > 1 else None))
    unqualified: exp.Expr = holder.this.pop()
    return unqualified
