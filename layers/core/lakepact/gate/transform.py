"""Apply a project's transform to a delivery. It runs once, so the rows that are checked are those released."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from sqlglot import exp

from lakepact.contracts.rules.user_sql import view_name
from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import QueryFailed
from lakepact.errors import CannotVerify
from lakepact.gate import transform_queries
from lakepact.gate.column_lineage import column_lineage
from lakepact.gate.reports import Lineage, Transformed
from lakepact.model.fields import SchemaObject
from lakepact.model.types import ColumnType, parse_type
from lakepact.model.user_sql import UserSql
from lakepact.sources.files.listing import DataFile, stamp_of
from lakepact.sources.files.source import open_files
from lakepact.sql.builder import Sql, identifier, select, sql
from lakepact.sql.rows import Rows
from lakepact.sql.table import ANY, Table
from lakepact.sql.user.selects import as_of_time, bound, repeated_name, written
from lakepact.sql.values.mixed_types import changed_by_merging
from lakepact.sql.values.reading import is_from_text
from lakepact.words import shortened


def transformed(
    engine: DuckDbEngine,
    transform: UserSql,
    label: str,
    open_source: Callable[[SchemaObject], Table],
    of: SchemaObject,
    as_of: datetime,
) -> tuple[Table, Lineage, Transformed]:
    """Raises CannotVerify."""
    tree = as_of_time(transform, as_of, has_one_input=True)
    source_object = transform_queries.source_object(of, tree)
    source = Rows(source_object, open_source(source_object), engine.dialect, as_of)
    try:
        _refuse_ambiguous(source.table, tree)
        rows_read = _count_rows(engine, source)
        given = transform_queries.source_query(source.table, engine.dialect, with_places=False)
        outputs = _described(engine, bound(tree, [given]))
        if name := repeated_name(tree, [*outputs], [name for name, _ in source.table.columns.parts]):
            raise CannotVerify(f"the transform gives two columns the name {name!r}; replace one with * REPLACE (…)")
        lineage = column_lineage(tree, view_name(0), _described(engine, sql("({})", given)), [*outputs])
        _pass_on_sensitivity(of, source.table, lineage)
        names = {name.lower() for name in [*outputs, *dict(source.table.columns.parts)]}
        is_traceable = not lineage.gap and names.isdisjoint(transform_queries.PLACES.values())
        placed = _with_places(engine, tree, source.table) if is_traceable else None
        places = [*transform_queries.places_of(source.table)] if placed else []
        columns = [*(_stored(engine, name, type_name) for name, type_name in outputs.items()), *map(identifier, places)]
        path, _ = engine.write_parquet(select(columns, placed or bound(tree, [given])))
    except QueryFailed as failure:
        raise CannotVerify(f"the transform failed: {_cause(failure, source.table)}") from None
    result = open_files(engine, label, [DataFile(label, path, as_of, stamp_of(path))], of)
    record = Transformed(transform.text, written(tree).text, rows_read)
    return _in_place_of(source.table, result, places, lineage), lineage, record


def _pass_on_sensitivity(of: SchemaObject, source: Table, lineage: Lineage) -> None:
    """A column that is derived from a sensitive one, or may be, is sensitive too."""
    sensitive = {
        field.column.lower() for field in of.fields if field.holds_sensitive and source.columns.find(field.column)
    }
    for name, origins in lineage.columns.items():
        used = sensitive if origins is None else sensitive & {origin.column.lower() for origin in origins}
        for column in [field for field in of.fields if field.column.lower() == name.lower() and used - {name.lower()}]:
            for field in column.walk():
                field.is_sensitive = True


def _refuse_ambiguous(source: Table, tree: exp.Expr) -> None:
    names = {name.name.lower() for name in tree.find_all(exp.Identifier)}
    for path, why in source.ambiguous:
        if {path.lower(), re.split(r"[.\[]", path.lower())[0]} & names or tree.find(
            exp.Star, exp.Columns, exp.PositionalColumn
        ):
            raise CannotVerify(f"the transform reads {path}, which {why}")


def _count_rows(engine: DuckDbEngine, source: Rows) -> int:
    """Raises CannotVerify if the files disagree on a column. The checks see only the result, so they cannot."""
    lossy = {}
    for field in source.object.fields:
        if source.table.columns.find(field.column):
            source.stored_type(field)  # raises if one file lacks it
    for name, merged in source.table.columns.parts:
        for layout in source.table.layouts:
            if (own := layout.columns.find(name)) and own[1] not in (merged, ANY):
                changed = changed_by_merging(identifier(name), own[1], merged, source.object.column(name))
                lossy[source.count(changed)] = f"{name} is {own[1]} in {layout.file}, and may change as {merged}"
    total, *counts = engine.query(source.select([source.count(), *lossy])).rows[0]
    if found := [reason for reason, count in zip(lossy.values(), counts, strict=True) if count]:
        raise CannotVerify(f"{found[0]}; write the files with one type")
    return int(total)


def _described(engine: DuckDbEngine, relation: Sql) -> dict[str, str]:
    return {name: of for name, of, *_ in engine.query(sql("DESCRIBE SELECT * FROM {}", relation)).rows}


def _with_places(engine: DuckDbEngine, tree: exp.Expr, source: Table) -> Sql | None:
    if placed := transform_queries.keeping_places(tree, source):
        relation = bound(placed, [transform_queries.source_query(source, engine.dialect, with_places=True)])
        with suppress(QueryFailed):  # it aggregates
            _described(engine, relation)
            return relation
    return None


def _stored(engine: DuckDbEngine, name: str, type_name: str) -> Sql:
    column, of = identifier(name), parse_type(type_name)
    if (wanted := transform_queries.storable(of)) == of:
        return column
    return sql("CAST({0} AS {1}) AS {0}", column, engine.dialect.type_name(wanted))


def _in_place_of(source: Table, result: Table, places: list[str], lineage: Lineage) -> Table:
    texts = {name for name, of in source.columns.parts if is_from_text(of)}

    def typed(name: str, of: ColumnType) -> ColumnType:
        origins = {origin.column for origin in lineage.of(name)}  # beside Parquet, a folder's value is text
        is_text = len(texts) == len(source.columns.parts) or (origins and origins <= texts)
        return transform_queries.as_text_file(of) if is_text else of

    columns = tuple((name, typed(name, of)) for name, of in result.columns.parts if name not in places)
    line, file = (identifier(name) if name in places else None for name in transform_queries.PLACES.values())
    return replace(
        result,
        columns=ColumnType("struct", parts=columns),
        arrivals=source.arrivals,
        bad_lines=source.bad_lines,
        durations=tuple(
            (name, unit) for name, unit in source.durations if (name, dict(source.columns.parts)[name]) in columns
        ),
        line=line,
        file=file,
        lasting_relation=None,
    )


def _cause(failure: QueryFailed, source: Table) -> str:
    if transform_queries.MISSHAPEN in failure.detail:
        return "a value in the delivery is not the object, array or single value that the contract declares"
    if not failure.may_quote_data:
        needs_cast = "VARCHAR" in failure.detail and is_from_text(source.columns)
        hint = "; a text file's columns are text, so CAST them to compute" if needs_cast else ""
        return shortened(" ".join(failure.detail.split()), 400).rstrip(".") + hint
    blamed = re.search(r'from source column "?(.+?)"?$', failure.detail)
    column = blamed and source.columns.find(blamed[1])
    place = f" in the column {column[0]}" if column else ""
    return f"{failure.kind}{place}; the engine's message is withheld, since it may quote a sensitive value"
