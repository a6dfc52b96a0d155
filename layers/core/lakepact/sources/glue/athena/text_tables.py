"""Text tables on Athena, read as strings: its own parsing turns what it cannot read into null."""

import re
from dataclasses import replace

from lakepact.engines.athena.dialect import TrinoDialect
from lakepact.errors import CannotVerify
from lakepact.model.fields import Field, SchemaObject
from lakepact.model.patterns import literal_pattern
from lakepact.model.types import VARCHAR, ColumnType, struct_of
from lakepact.sources.glue.athena.parquet_tables import with_relation
from lakepact.sources.glue.athena.scratch_tables import ScratchTables, table_input
from lakepact.sources.glue.epoch_columns import as_iso_on_athena, epoch_units
from lakepact.sources.glue.hive import GlueTable
from lakepact.sources.glue.inspection.file_schemas import FileSchemas
from lakepact.sources.glue.listing import FileListing
from lakepact.sources.listed_table import ListedTable
from lakepact.sql import guards
from lakepact.sql.builder import (
    FALSE,
    TRUE,
    Sql,
    all_of,
    any_of,
    identifier,
    is_in,
    is_null,
    is_set,
    joined,
    negated,
    sql,
    string,
    when,
)
from lakepact.sql.table import PATH, TEXT, SeeminglyBlank, Table
from lakepact.sql.values.reading import is_parsed

_OVERFLOW, _LINE = "lakepact_overflow", "lakepact_line"
_WHOLE, _BLANK = identifier("lakepact whole"), identifier("lakepact blank")
_LAZY_SIMPLE = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"
_READER_SETTINGS = re.compile(
    r".*\.delim|.*Char|mapping\..*|case\.insensitive|dots\.in\.keys|serialization\.(format|encoding)"
    r"|\w+\.column\.index\.access"
)
_TABLE_SETTINGS = re.compile(
    r"(skip|projection|avro\.schema)\..*|storage\.location\.template|compressionType|has_encrypted_data|.*index\.access"
)


def open_json_table(scratch: ScratchTables, table: GlueTable, listing: FileListing, of: SchemaObject) -> Table:
    columns = {name: stored.with_leaves(TEXT) for name, stored in table.columns.items()}
    # A line that is not JSON must stop the query, not read as a row of nulls.
    relation = define_scratch_table(scratch, table, listing, columns, {"ignore.malformed.json": "false"})

    def value(name: str) -> Sql:
        column = identifier(name)
        marked = _with_empty_strings_marked(column, columns[name], of.column(name))
        return column if marked == column else sql("{} AS {}", marked, column)

    rows = sql("(SELECT {} FROM {})", joined([*map(value, columns), *_keys(table), PATH]), relation)
    return Table.lasting(scratch.source, rows, struct_of(columns | table.partition_keys))


def _with_empty_strings_marked(value: Sql, stored: ColumnType, field: Field) -> Sql:
    """An empty cell is null, but an empty JSON string is a value that does not parse."""

    def parses(inner: Field) -> bool:
        return is_parsed(inner, TEXT) and "" not in inner.settings.texts("nullValues")

    if not any(map(parses, field.walk())):
        return value
    if stored == TEXT:
        return sql("CASE WHEN trim({0}) = '' THEN '\"\"' ELSE {0} END", value) if parses(field) else value
    dialect, item = TrinoDialect(), identifier(f"_v{len(field.lineage)}")
    if stored.kind == "struct":
        members = [
            _with_empty_strings_marked(sql("({}).{}", value, identifier(name)), part, field.child(name))
            for name, part in stored.parts
        ]
        return when(is_set(value), dialect.struct(members, stored))
    if stored.kind == "array":
        marked = _with_empty_strings_marked(item, stored.parts[0][1], field.element("item"))
        return sql("transform({}, {} -> {})", value, item, marked)
    key, part = identifier(f"_k{len(field.lineage)}"), stored.parts[1][1]
    marked = _with_empty_strings_marked(item, part, field.element("value"))
    for member in [child for child in field.children if child.role == "member"]:
        own = _with_empty_strings_marked(item, part, member)
        marked = sql("CASE WHEN {} = {} THEN {} ELSE {} END", key, string(member.column), own, marked)
    return sql("transform_values({}, ({}, {}) -> {})", value, key, item, marked)


def json_rows_of(opened: ListedTable, table: GlueTable, listing: FileListing, schemas: FileSchemas) -> ListedTable:
    """Athena gives a row of nulls for a blank line, as it does for `{}`."""
    for file, schema in schemas.of_files.items():
        if schema.bad_line:
            raise CannotVerify(f"line {schema.bad_line:,} of {listing.name_of(file)} is not a JSON object")
    if why := schemas.why_uncompared(listing):
        fix = "run the check again" if schemas.waiting else "write smaller files, plain or in gzip"
        unsplit = f"Athena reads only the first JSON object of a line, and not every line is known to hold one: {why}"
        opened = replace(opened, unsplit=f"{unsplit}; {fix}")
    if not (blank := [file for file, schema in schemas.of_files.items() if schema.has_blank_lines]):
        return opened
    if any(schema.has_null_rows for schema in schemas.of_files.values()):
        raise CannotVerify(
            f"{listing.name_of(blank[0])} has blank lines, which Athena cannot tell from the table's rows that "
            "hold no value; remove the blank lines"
        )
    is_row = any_of(*(is_set(identifier(name)) for name in table.columns))
    return with_relation(opened, sql("(SELECT * FROM {} WHERE {})", opened.relation, is_row), {})


def open_csv_table(
    scratch: ScratchTables, table: GlueTable, listing: FileListing, *, keeps_blanks: bool = False
) -> Table:
    columns = {name: of.with_leaves(TEXT) for name, of in table.columns.items()}
    # Null must mean that a line had no such field, and one more column shows a line that had too many.
    never_null = {"serialization.null.format": "lakepact:null"}
    relation = define_scratch_table(scratch, table, listing, columns | {_OVERFLOW: VARCHAR}, never_null)
    cells, overflow = {identifier(name): of == TEXT for name, of in columns.items()}, identifier(_OVERFLOW)
    has_no_more = (
        sql("coalesce({}, '') = ''", overflow) if table.is_padded(scratch.lake, listing) else is_null(overflow)
    )
    like_header = [
        sql("coalesce(regexp_replace(lower({}), {}, '') = {}, FALSE)", cell, string(r"[^\p{L}\p{N}]"), string(name))
        for cell, name in zip(cells, table.csv.header_names, strict=False)
        if cells[cell]
    ]
    is_header = all_of(*like_header) if like_header else FALSE
    is_whole = all_of(TRUE if keeps_blanks else is_set(list(cells)[-1]), has_no_more, negated(is_header))
    nulls = [string(""), string(table.csv.null or "")]
    units = {identifier(name): unit for name, unit in epoch_units(table.serde, table.columns).items()}

    def value(cell: Sql) -> Sql:
        is_value = negated(is_in(cell, nulls)) if cells[cell] else is_set(cell)
        return sql("{} AS {}", when(all_of(_WHOLE, is_value), as_iso_on_athena(cell, units.get(cell))), cell)

    is_filled = any_of(*(sql("trim({}) <> ''", cell) for cell in [*filter(cells.get, cells), overflow]))
    first, is_quoted = next(iter(cells)), table.csv.layout.quote is not None
    if is_quoted:  # OpenCSVSerde gives null for a line that is empty or starts with an open quote, and '' for a lone ""
        is_filled = any_of(is_filled, is_null(first), sql("{} = ''", first) if len(cells) == 1 else FALSE)
    texts = [sql("strpos(from_utf8(to_utf8({})), chr(65533)) > 0", cell) for cell in filter(cells.get, cells)]
    stop = TrinoDialect().failure(string(guards.UNDECODED))
    is_row = sql("CASE WHEN {} THEN {} ELSE {} END", any_of(*texts), stop, TRUE if keeps_blanks else is_filled)
    added = sql("{} AS {}, {} AS {}, {}", is_whole, _WHOLE, is_null(first), _BLANK, PATH)
    lines = sql("(SELECT *, {} FROM {} WHERE {})", added, relation, is_row)
    rows = sql("(SELECT {} FROM {})", joined([*map(value, cells), *_keys(table), _WHOLE, _BLANK, PATH]), lines)
    may_hide_bad_lines = is_quoted and not keeps_blanks
    seemingly_blank = (
        SeeminglyBlank(_BLANK, _count_open_first_fields(scratch, table, listing)) if may_hide_bad_lines else None
    )
    opened = Table.lasting(scratch.source, rows, struct_of(columns | table.partition_keys))
    return replace(opened, is_whole_row=_WHOLE, seemingly_blank=seemingly_blank)


def csv_rows_of(
    opened: ListedTable, scratch: ScratchTables, table: GlueTable, listing: FileListing, schemas: FileSchemas
) -> ListedTable:
    """In a table of one column, a blank line between rows is a null. Athena does not say where a line stands."""
    if not any(schema.has_null_rows for schema in schemas.of_files.values()):
        return opened
    for file, schema in schemas.of_files.items():
        if schema.has_blank_lines or schema.bad_line:
            fault = "ends in a blank line" if schema.has_blank_lines else "has a line that ends inside a quote"
            raise CannotVerify(
                f"{listing.name_of(file)} {fault}, which Athena cannot tell from the table's nulls; remove that line"
            )
    relation = open_csv_table(scratch, table, listing, keeps_blanks=True).relation
    return with_relation(replace(opened, seemingly_blank=None), relation, {})


def _count_open_first_fields(scratch: ScratchTables, table: GlueTable, listing: FileListing) -> Sql:
    """Through a scratch table whose one column is the whole line."""
    as_one_field = {"field.delim": "\x01", "serialization.last.column.takes.rest": "true"}
    lines = define_scratch_table(scratch, table, listing, {_LINE: VARCHAR}, as_one_field, serde=_LAZY_SIMPLE)
    layout = table.csv.layout
    quote, delimiter, escape = (
        literal_pattern(mark or "") for mark in (layout.quote, layout.delimiter, table.csv.escape)
    )
    inside = f"(?:[^{quote}{escape}]|{escape}.|{escape}\\z)*"
    regex = rf"\A(?:[^{quote}{delimiter}{escape}]|{escape}.|{quote}{inside}{quote})*{quote}{inside}\z"
    return sql("SELECT count(*) FROM {} WHERE regexp_like({}, {})", lines, identifier(_LINE), string(regex))


def _keys(table: GlueTable) -> list[Sql]:
    """With OpenCSVSerde, Trino makes strings even of the partition keys."""
    types = {identifier(name): TrinoDialect().type_name(of) for name, of in table.partition_keys.items()}
    return [sql("CAST({0} AS {1}) AS {0}", name, of) for name, of in types.items()]


def define_scratch_table(
    scratch: ScratchTables,
    table: GlueTable,
    listing: FileListing,
    columns: dict[str, ColumnType],
    reader: dict[str, str],
    serde: str | None = None,
) -> Sql:
    def settings(wanted: re.Pattern[str]) -> dict[str, str]:
        return {key: value for key, value in table.settings.items() if wanted.fullmatch(key)}

    storage: dict[str, object] = {
        key: table.storage[key] for key in ("Location", "InputFormat", "OutputFormat") if key in table.storage
    }
    storage["SerdeInfo"] = {
        "SerializationLibrary": serde or table.storage["SerdeInfo"]["SerializationLibrary"],
        "Parameters": settings(_READER_SETTINGS) | reader,
    }
    definition = table_input(columns, table.partition_keys, storage, settings(_TABLE_SETTINGS))
    listing.require_no_shared_files()
    return scratch.define(definition, listing.partitions)
