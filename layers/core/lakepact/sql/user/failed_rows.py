"""`failedRows`: count the rows that a query returns, and show a few of them."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify

from lakepact.checks.metrics import ReturnedRows, SelectedRows
from lakepact.documents.node import Node
from lakepact.errors import CannotVerify
from lakepact.model.fields import Field
from lakepact.results.measurement import MASK, MAX_SAMPLES, Measurement, Outcome, Sample
from lakepact.sql.builder import Sql, as_text, identifier, joined, named, sql
from lakepact.sql.metric_query import Row, SampleQuery, ScanAggregates, StandaloneQuery
from lakepact.sql.metrics.failing_rows import counting_offenders
from lakepact.sql.rows import Rows
from lakepact.sql.samples import masked, runnable
from lakepact.sql.user.disclosure import disclosing_outputs
from lakepact.sql.user.queries import BoundQuery, bind_query
from lakepact.sql.user.rules import no_such_column, sql_condition
from lakepact.sql.values.timestamps import without_padding
from lakepact.words import counted

MAX_SHOWN_COLUMNS = 20

_MAKES_A_CONTAINER = (exp.Array, exp.ArrayAgg, exp.List, exp.Struct, exp.Map, exp.VarMap, exp.Split)


def selected_rows(rows: Rows, metric: SelectedRows) -> ScanAggregates:
    picks, tested = sql_condition(rows, metric.condition)
    offends = named(sql("coalesce({}, FALSE)", rows.filtered(picks)))
    fields, what = _plain_columns(rows, metric, tested), "values that the query selects"
    if fields is None:
        counts = counting_offenders(rows, offends, [], what)
        return replace(counts, samples=_samples(bind_query(metric.query, rows, [rows])))
    shown = []
    for field in fields[:MAX_SHOWN_COLUMNS]:
        with suppress(CannotVerify):  # the column's own clauses report that
            shown.append((field, rows.value(field, of_any_type=True).shown))
    return counting_offenders(rows, offends, shown, what)


def _plain_columns(rows: Rows, metric: SelectedRows, tested: Sequence[Field]) -> list[Field] | None:
    """Those that the query selects, or None if it computes any. For a star, the tested ones come first."""
    _, tree = metric.query.read_by(rows.dialect.name)
    table, fields, is_plain = tree.args["from_"].this.alias_or_name.lower(), list[Field](), True
    aliases = {selected.alias.lower() for selected in tree.expressions}
    for column in (column for selected in tree.expressions for column in selected.find_all(exp.Column)):
        names = [part.name for part in column.parts]
        name = names[len(names) > 1 and names[0].lower() == table]
        is_known = rows.object.find(name) or rows.table.columns.find(name) or name.lower() in {table, *aliases}
        if not (is_known or column.is_star):
            raise no_such_column(rows, name)
    for selected in tree.expressions:
        if selected.is_star and not any(next(selected.find_all(exp.Star)).args.values()):
            fields += [*tested, *rows.object.fields]
        elif isinstance(selected, exp.Column) and not selected.is_star and selected.table.lower() in ("", table):
            fields.append(rows.object.column(selected.name))
        else:
            is_plain = False
    return [*{field.path: field for field in fields}.values()] if is_plain else None


def returned_rows(rows: Rows, tables: Sequence[Rows], metric: ReturnedRows, *, counts_all: bool) -> StandaloneQuery:
    """With `counts_all`, it also counts the object's rows, for a percentage."""
    bound = bind_query(metric.query, rows, tables)
    total = sql("({})", rows.select([rows.count()])) if counts_all else sql("0")
    query = bound.with_views(sql("SELECT count(*), {} FROM ({})", total, bound.text_of(bound.tree)))

    def read(found: Sequence[Row]) -> Outcome:
        count, all_rows = found[0]
        finding, to_copy = f"the query returned {counted(count, 'failing row')}", returned_to_copy(rows, tables, metric)
        return Measurement(finding, Fraction(count), all_rows, all_rows, offenders_query=to_copy if count else None)

    return StandaloneQuery(query, read, _samples(bound), passes=bound.passes)


def returned_to_copy(rows: Rows, tables: Sequence[Rows], metric: ReturnedRows) -> str | None:
    """The query as a user can run it later. None if only this run can read one of its tables."""
    lasting = []
    for own in (rows, *tables):
        if (relation := own.table.lasting_relation) is None:
            return None
        lasting.append(replace(own, table=replace(own.table, relation=relation)))
    bound = bind_query(metric.query, lasting[0], lasting[1:])
    return runnable(bound.with_views(sql("SELECT * FROM ({})", bound.text_of(bound.tree))))


@dataclass(frozen=True)
class ReturnedColumns:
    relation: Sql  # pass a query on it through `BoundQuery.with_views`
    columns: Sequence[Sql]
    outputs: Sequence[exp.Expr]
    hidden: Collection[int]  # the positions of those that may give away a sensitive or undeclared value

    @property
    def names(self) -> list[str]:
        return [_name_of(output, at) for at, output in enumerate(self.outputs)]


def returned_columns(bound: BoundQuery) -> ReturnedColumns | None:
    """None if the query's columns cannot be listed, since nothing then tells which of them are sensitive."""
    schema: dict[str, object] = {name: dict.fromkeys(view, "unknown") for name, view in bound.views.items() if view}
    try:
        # What runs is this tree, with its stars spelled out, so that each position is surely the one that was judged.
        tree = qualify(bound.tree.copy(), dialect=bound.written_for, schema=schema, validate_qualify_columns=False)
        inner = bound.text_of(tree)
    except (SqlglotError, CannotVerify):
        return None
    if not isinstance(tree, exp.Query) or tree.is_star or tree.find(exp.Columns):
        return None
    hidden = disclosing_outputs(tree, [table.object for table in bound.tables], bound.undeclared)
    columns = [identifier(f"c{at}") for at in range(len(tree.selects))]
    return ReturnedColumns(sql("({}) AS _returned({})", inner, joined(columns)), columns, tree.selects, hidden)


def _samples(bound: BoundQuery) -> SampleQuery | None:
    if (returned := returned_columns(bound)) is None:
        return None
    outputs, names = returned.outputs[:MAX_SHOWN_COLUMNS], returned.names[:MAX_SHOWN_COLUMNS]
    stand_ins = [MASK if at in returned.hidden else _stand_in(output, bound) for at, output in enumerate(outputs)]
    shown = [column for column, stand_in in zip(returned.columns, stand_ins, strict=False) if stand_in is None]
    texts = [part for column in shown for part in (_as_shown(column, bound), sql("typeof({})", column))]
    query = sql("SELECT {} FROM {}", joined([sql("count(*)"), *texts]), returned.relation)
    if shown:
        order = joined(sql("{} NULLS LAST", column) for column in shown)
        query = sql("{} GROUP BY {} ORDER BY {} LIMIT {}", query, joined(shown), order, MAX_SAMPLES)

    def read(row: Row) -> Sample:
        values = map(_tidied, row[1::2], row[2::2])
        cells = [stand_in or next(values) for stand_in in stand_ins]
        pairs = (f"{name}={'null' if cell is None else cell}" for name, cell in zip(names, cells, strict=True))
        return Sample(value=cells[0] if len(cells) == 1 else ", ".join(pairs), copies=row[0])

    return SampleQuery(bound.with_views(query), read, bound.passes)


def _name_of(output: exp.Expr, position: int) -> str:
    name = output.alias_or_name
    return name if name and not name.startswith("_col_") else f"column {position + 1}"


def _stand_in(output: exp.Expr, bound: BoundQuery) -> str | None:
    """For a value that the engines would not write alike as text, or at all."""
    value = output.unalias()
    if isinstance(value, _MAKES_A_CONTAINER):
        return "(nested)"
    name = value.name.lower() if isinstance(value, exp.Column) else None
    types = (view[name].type for view in bound.views.values() if name in view)
    return next((f"({of.kind})" for of in types if of.is_container or of.kind == "binary"), None)


def _as_shown(column: Sql, bound: BoundQuery) -> Sql:
    text = as_text(column)
    for table in bound.tables or [bound.rows]:
        text = masked(table, Field("", "", "", Node({}), table.object.settings), text)
    return text


def _tidied(text: str | None, type_name: str) -> str | None:
    """The same text from either engine."""
    if text is None or text == MASK:
        return text
    if type_name.lower() in ("double", "real", "float"):
        return repr(float(text))
    if type_name.lower().startswith("time"):
        return without_padding(text)
    return text
