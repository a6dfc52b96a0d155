"""Open each kind of target for Athena, in a way that its lenient readers cannot turn into a false green."""

import base64
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

from lakepact.engines.athena.engine import AthenaEngine
from lakepact.engines.engine import AthenaOptions
from lakepact.errors import CannotVerify
from lakepact.formats import Json
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import CatalogTable, S3Path
from lakepact.model.types import BIGINT, INTEGER_RANGES, TIMESTAMP, ColumnType, parse_type, struct_of
from lakepact.results.masking import sensitive_keys
from lakepact.results.runs import Snapshot
from lakepact.sources.files.reading import declared_names
from lakepact.sources.glue.athena.delta_tables import open_delta_table
from lakepact.sources.glue.athena.parquet_tables import (
    finer_than_milliseconds,
    holds_timestamps,
    timestamp_of,
    unless_cut,
    with_relation,
    with_zones,
)
from lakepact.sources.glue.athena.scratch_tables import PARQUET_STORAGE, ScratchTables, hive_type, table_input
from lakepact.sources.glue.athena.text_tables import (
    csv_rows_of,
    define_scratch_table,
    json_rows_of,
    open_csv_table,
    open_json_table,
)
from lakepact.sources.glue.client import Lake
from lakepact.sources.glue.hive import GlueTable
from lakepact.sources.glue.iceberg import IcebergState
from lakepact.sources.glue.iceberg_manifests import iceberg_partitions
from lakepact.sources.glue.inspection.comparison import inspect_path, inspect_table, path_layouts
from lakepact.sources.glue.inspection.file_schemas import FileSchema, FileSchemas
from lakepact.sources.glue.inspection.footers import ParquetFooters
from lakepact.sources.glue.listing import FileListing, list_path, list_table, refuse_table_formats, without_statistics
from lakepact.sources.glue.partition_keys import identity_key, partition_listing_of
from lakepact.sources.listed_table import ListedTable, Needs
from lakepact.sql.builder import Sql, identifier, is_in, named, negated, select, sql, string
from lakepact.sql.partitions import PartitionListing, Version, digest
from lakepact.sql.table import PATH, TEXT, Table

_PART_OF_A_DATE = re.compile(r"\d{1,4}|(19|20)\d\d([-/_T ]?\d\d){1,3}")

_UNSIGNED = {"uinteger": ColumnType("bigint"), "ubigint": ColumnType("decimal", 21, 0)}
_VIEW = re.compile(r"/\* Presto View: (\S+) \*/")


@dataclass(frozen=True)
class AthenaTables:
    lake: Lake
    options: AthenaOptions
    snapshots: dict[str, int | None]  # that this run has pinned, by table

    def open_glue_table(self, target: CatalogTable, of: SchemaObject, engine: AthenaEngine) -> Table | None:
        """None if only Athena can say what its columns are."""
        table = GlueTable.find(self.lake, target)
        if table.kind == "view":
            encoded = _VIEW.search(table.definition.get("ViewOriginalText", ""))
            columns = json.loads(base64.b64decode(encoded[1]))["columns"] if encoded else []
            types = {column["name"]: parse_type(column["type"]) for column in columns}
            return Table.lasting(str(target), _name_of(target), struct_of(types)) if types else None
        if table.kind == "unlisted":
            return open_delta_table(self.lake, engine, target, table) if table.table_type == "delta" else None
        opened = (self._iceberg if table.kind == "iceberg" else self._hive)(target, table, of)
        # Lake Formation may filter rows and cells, and can change how without a trace in the table.
        # With such a filter, Athena also refuses its hidden columns.
        if table.is_under_lake_formation and opened.version:
            return replace(opened, version=replace(opened.version, is_reusable=False), athena_file=None)
        return opened

    def _iceberg(self, target: CatalogTable, table: GlueTable, of: SchemaObject) -> Table:
        def state_of(found: GlueTable, pinned: int | None) -> IcebergState:
            location = found.settings.get("metadata_location", "")
            return IcebergState.read(self.lake, location, requested=self.options.snapshot_ids, pinned=pinned)

        def has_changed() -> bool:
            now = state_of(GlueTable.find(self.lake, target), None)
            return (now.snapshot_id, now.schema) != (state.snapshot_id, state.schema)

        def partition_listing() -> PartitionListing | None:
            dated = [name for name, stored in state.columns.parts if stored.kind.startswith(("date", "timestamp"))]
            return iceberg_partitions(self.lake, state, _keys_to_hide(of, dict(state.columns.parts), dated))

        label = str(target)
        state = state_of(table, self.snapshots.get(label))
        self.snapshots[label], pinned = state.snapshot_id, state.pinned(_name_of(target))
        mapping = state.metadata.get("properties", {}).get("schema.name-mapping.default")
        definition = digest(state.metadata.get("table-uuid"), state.metadata.get("location"), state.schema, mapping)
        is_wrapped, root = bool(pinned and pinned.text.startswith("(")), f"{state.metadata.get('location')}/"
        return replace(
            Table.lasting(label, pinned or _name_of(target), state.columns),
            snapshot=None if state.snapshot_id is None else Snapshot("iceberg", str(state.snapshot_id)),
            arrivals=state.arrivals,
            commits=state.commits,
            athena_file=None if is_wrapped else _file_below(root, state.partition_columns, of),
            version=Version(definition, digest(state.snapshot_id, (state.snapshot or {}).get("manifest-list"))),
            partition_columns=state.partition_columns,
            partition_listing=cache(partition_listing),
            has_changed=(lambda: False) if pinned else has_changed,
        )

    def _hive(self, target: CatalogTable, table: GlueTable, of: SchemaObject) -> Table:
        def has_changed() -> bool:
            now = GlueTable.find(self.lake, target).definition
            if without_statistics(now) != definition or scratch.was_altered():
                return True
            return list_table(self.lake, target.database, now).version != listing.version

        def inspect(listed: ListedTable, needs: Needs) -> ListedTable:
            listed, schemas = inspect_table(listed, table, listing, self.lake, needs)
            if table.kind == "json":
                return json_rows_of(listed, table, listing, schemas)
            if table.kind == "csv":
                return csv_rows_of(listed, scratch, table, listing, schemas)
            return with_zones(_as_in_files(listed, scratch, table, listing, schemas, needs), schemas, of)

        definition = without_statistics(table.definition)
        listing = list_table(self.lake, target.database, table.definition).with_masking(of, table.partition_keys)
        refuse_table_formats(self.lake, listing, is_glue_table=True)
        scratch = ScratchTables(self.lake, self.options.scratch_database or "", str(target))
        opened = Table.lasting(str(target), _name_of(target), struct_of(table.columns | table.partition_keys))
        if table.kind in ("csv", "json"):
            if not scratch.database:
                raise CannotVerify(f"{target} is a text table, which Athena can check only with --scratch-database")
            table.require_encoding(of.settings.text("encoding"))
            is_csv = table.kind == "csv"
            opened = open_csv_table(scratch, table, listing) if is_csv else open_json_table(scratch, table, listing, of)
        opened = _with_listing(replace(opened, has_changed=has_changed), listing, definition, table.partition_keys, of)
        return ListedTable.of(opened, inspect)

    def open_parquet_path(self, target: S3Path, of: SchemaObject, scratch_database: str) -> Table:
        """Through a table that has the files' own columns, and the partitions that the folders name."""

        def has_changed() -> bool:
            now = list_path(self.lake, target, declared)
            # Unless a query names the files that it wants, it also reads one that has appeared beside them.
            return (now.version, _is_chosen(now)) != (listing.version, _is_chosen(listing)) or scratch.was_altered()

        def columns_of(schemas: Iterable[FileSchema]) -> dict[str, ColumnType]:
            """The first file that has a column gives its type."""
            found: dict[str, ColumnType] = {}
            for own in filter(None, dict.fromkeys(schema.columns for schema in schemas)):
                found |= {name.lower(): stored for name, stored in own.parts if name.lower() not in found}
            return {name: stored for name, stored in found.items() if name in declared or hive_type(stored)}

        def defined(columns: dict[str, ColumnType]) -> tuple[Table, Json]:
            # A column in the files outranks a folder's name.
            folders = {key if key in keys else f"lakepact_{key}": TEXT for key in listing.folder_keys()}
            storage = {**PARQUET_STORAGE, "Location": listing.root}
            definition = table_input(columns, folders, storage, {"comment": target.uri})
            selected = [_as_written(identifier(name), stored) for name, stored in columns.items()]
            source = scratch.define(definition, listing.folder_partitions())
            relation = sql("({})", select([*selected, *map(identifier, keys), PATH], source, _is_chosen(listing)))
            types = {name: _UNSIGNED.get(of.kind) or parse_type(hive_type(of) or "") for name, of in columns.items()}
            return Table.lasting(str(target), relation, struct_of(types | keys)), definition

        def inspect(listed: ListedTable, needs: Needs) -> ListedTable:
            listed, schemas = inspect_path(listed, listing, keys, footers.schema_of, needs)
            found = columns_of([newest, *schemas.of_files.values()])
            columns = {name: stored for name, stored in found.items() if name not in keys}
            finer = finer_than_milliseconds(schemas, needs.compared)
            units = {name: unit for name, unit in finer.items() if unit and name in columns}
            if units or columns != columns_of([newest]):
                wider, _ = defined(columns | dict.fromkeys(units, BIGINT))
                types = struct_of(dict(wider.columns.parts) | dict.fromkeys(units, TIMESTAMP))
                exact = {name: timestamp_of(name, unit) for name, unit in units.items()}
                listed = with_relation(replace(listed, columns=types), wider.relation, exact)
            layouts = tuple(layout.also(keys) for layout in path_layouts(schemas, listing, listed.columns))
            return with_zones(replace(listed, layouts=layouts, rounded=frozenset(finer.keys() - units)), schemas, of)

        declared, scratch = declared_names(of), ScratchTables(self.lake, scratch_database, target.uri)
        listing, footers = list_path(self.lake, target, declared).with_masking(of), ParquetFooters(self.lake)
        refuse_table_formats(self.lake, listing, is_glue_table=False)
        with listing.naming(listing.newest):
            newest = footers.schema_of(listing.newest)
        keys = {key: TEXT for key in listing.folder_keys() if key not in columns_of([newest])}
        opened, definition = defined(columns_of([newest]))
        opened = _with_listing(replace(opened, has_changed=has_changed), listing, definition, keys, of)
        return ListedTable.of(opened, inspect)


def _as_in_files(
    opened: ListedTable,
    scratch: ScratchTables,
    table: GlueTable,
    listing: FileListing,
    schemas: FileSchemas,
    needs: Needs,
) -> ListedTable:
    """Through a scratch table that cuts no text and reads timestamps as numbers, if a check would see that."""
    stamps = {name for name in needs.compared & table.columns.keys() if holds_timestamps(table.columns[name])}
    finer = finer_than_milliseconds(schemas, stamps) if table.kind == "parquet" else dict.fromkeys(stamps)
    has_twin = bool(scratch.database) and (table.kind == "parquet" or table.serde == "orcserde")
    units = {name: unit for name, unit in finer.items() if unit and has_twin and not table.is_read_by_position}
    opened = replace(opened, rounded=frozenset(finer.keys() - units))
    if has_twin and (units or table.cut_columns):
        relation = define_scratch_table(scratch, table, listing, table.columns | dict.fromkeys(units, BIGINT), {})
        return with_relation(opened, relation, {name: timestamp_of(name, unit) for name, unit in units.items()})
    guarded = {name: unless_cut(name, written) for name, written in table.cut_columns.items()}
    return with_relation(opened, opened.relation, guarded) if guarded else opened


def _name_of(target: CatalogTable) -> Sql:
    return identifier(target.database, target.table)


def _keys_to_hide(of: SchemaObject, columns: Iterable[str], dated: Iterable[str]) -> set[str]:
    """A query spells out the partitions that it reads, and an undeclared column may hold anything but a date."""
    harmless = {name.lower() for name in (*dated, *(field.column for field in of.fields))}
    return sensitive_keys([of]) | {column.lower() for column in columns} - harmless


def _with_listing(
    table: Table, listing: FileListing, definition: Json, keys: dict[str, ColumnType], of: SchemaObject
) -> Table:
    def partition_listing() -> PartitionListing:
        partitions = listing.partition_versions([*keys])
        dated = [
            key
            for at, key in enumerate(keys)
            if all(_PART_OF_A_DATE.fullmatch(str(values[at] or 0)) for values, _ in partitions)
        ]
        hidden = _keys_to_hide(of, keys, dated)
        usable = [None if name in hidden else identity_key(name, stored) for name, stored in keys.items()]
        return partition_listing_of(usable, partitions)

    return replace(
        table,
        snapshot=listing.snapshot,
        arrivals=listing.arrivals,
        athena_file=_file_below(listing.root, keys, of),
        unregistered=listing.unregistered,
        projection_doubt=listing.projection_doubt,
        version=Version(
            digest(definition, table.relation.text), listing.version, listing.is_settled and bool(listing.files)
        ),
        partition_columns=tuple(keys),
        partition_listing=cache(partition_listing),
    )


def _file_below(root: str, keys: Iterable[str], of: SchemaObject) -> Sql | None:
    """A row's file, named as in a local folder. None if its folder is named after a sensitive value."""
    if sensitive_keys([of]).intersection(keys):
        return None
    template = "CASE WHEN starts_with({0}, {1}) THEN substr({0}, {2}) ELSE {0} END"
    return named(sql(template, PATH, string(root), len(root) + 1))


def _as_written(column: Sql, stored: ColumnType) -> Sql:
    """Trino reads the top bit of an unsigned number as a sign."""
    if stored.kind not in _UNSIGNED:
        return column
    wide = sql("CAST({} AS DECIMAL(20, 0))", column) if stored.kind == "ubigint" else column
    span = sql("DECIMAL '{}'" if stored.kind == "ubigint" else "{}", INTEGER_RANGES[stored.kind][1] + 1)
    return sql("CASE WHEN {0} < 0 THEN {1} + {2} ELSE {1} END AS {0}", column, wide, span)


def _is_chosen(listing: FileListing) -> Sql:
    """By the shorter list, since the length of a query is limited."""
    others = listing.others
    if others is not None:
        others = [*others, *(file for file in listing.files if file.is_archived)]
    if others is not None and len(others) < len(listing.readable):
        return negated(is_in(PATH, (string(file.uri) for file in others)))
    return is_in(PATH, (string(file.uri) for file in listing.readable))
