"""Tables in a catalog and paths in S3: read on Athena where it reads them exactly, and else downloaded for DuckDB."""

from typing import TypeVar

from lakepact.engines.athena.engine import AthenaEngine
from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import AthenaOptions, Engine
from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import GLUE_CATALOG, Access, CatalogTable, S3Path
from lakepact.model.types import ColumnType
from lakepact.sources.files.listing import reading
from lakepact.sources.glue.athena.tables import AthenaTables
from lakepact.sources.glue.client import Lake
from lakepact.sources.glue.downloads import can_download, download_path, download_table, only_for_athena
from lakepact.sources.glue.hive import GlueTable
from lakepact.sources.glue.listing import list_path, list_table
from lakepact.sources.source import Source
from lakepact.sql.table import Table

_Target = TypeVar("_Target", CatalogTable, S3Path)


class _LakeSource(Source[_Target]):
    def _lake(self, region: str | None) -> Lake:
        """A stack stays in its own region, whatever a contract says."""
        sources = self.sources
        region = None if sources.athena and sources.athena.access else region
        return sources.lake(region)

    def _athena(self, access: Access, options: AthenaOptions) -> AthenaEngine:
        access = options.access or access
        return self.sources.shared(AthenaEngine, self._lake(access.region).session, access, options)

    def _tables_on(self, engine: AthenaEngine) -> AthenaTables:
        return AthenaTables(self._lake(engine.access.region), engine.options, engine.pinned_snapshots)


class CatalogSource(_LakeSource[CatalogTable]):
    def engine(self) -> Engine:
        options = self.sources.athena
        if options is None or (not options.scratch_database and self._needs_scratch_table()):
            return self.sources.duckdb
        return self._athena(self.target.access, options)

    def open(self, of: SchemaObject, engine: Engine) -> Table:
        if isinstance(engine, DuckDbEngine):
            with reading(str(self.target)):
                return download_table(engine, self._lake(self.target.access.region), self.target, of)
        if not isinstance(engine, AthenaEngine):
            raise self.cannot_open_on(engine)
        is_in_glue = self.target.catalog == GLUE_CATALOG
        table = self._tables_on(engine).open_glue_table(self.target, of, engine) if is_in_glue else None
        return engine.register(table or engine.describe(self.target), of)

    def catalog_types(self) -> dict[str, ColumnType]:
        if (table := self._glue_table()) is None:
            return {}
        # A crawler calls every column of a quoted CSV file a string, which says nothing about it.
        is_vague = table.kind == "csv" and all(column.kind == "varchar" for column in table.columns.values())
        return table.partition_keys | ({} if is_vague else table.columns)

    def lineage_name(self) -> tuple[str, str] | None:
        target = self.target
        region = target.access.region or self._lake(None).session.region_name
        catalog = "AwsDataCatalog" if target.catalog == GLUE_CATALOG else target.catalog  # as Airflow writes it
        name = f"{catalog}.{target.database}.{target.table}"
        return (f"awsathena://athena.{region}.amazonaws.com", name) if region else None

    def _glue_table(self) -> GlueTable | None:
        """None in a federated catalog."""
        if self.target.catalog != GLUE_CATALOG:
            return None
        return GlueTable.find(self._lake(self.target.access.region), self.target)

    def _needs_scratch_table(self) -> bool:
        """For Athena to read it as its files are written. A Parquet table too large to download stays there even so."""
        table = self._glue_table()
        if table and table.kind == "parquet" and table.cut_columns and not only_for_athena(table):
            lake = self._lake(self.target.access.region)
            return can_download(list_table(lake, self.target.database, table.definition))
        return table is not None and table.kind in ("csv", "json")


class S3Source(_LakeSource[S3Path]):
    def engine(self) -> Engine:
        if (file_format := self.target.format) not in (None, "parquet", "csv", "json"):
            raise CannotVerify(f"a path in the format {file_format} is not read; register it as a Glue table")
        options = self.sources.athena
        if options and options.scratch_database and self._holds_parquet():
            return self._athena(Access(), options)
        return self.sources.duckdb

    def open(self, of: SchemaObject, engine: Engine) -> Table:
        if isinstance(engine, DuckDbEngine):
            with reading(str(self.target)):
                return download_path(engine, self._lake(None), self.target, of)
        if not (isinstance(engine, AthenaEngine) and self.target.is_parquet and engine.options.scratch_database):
            raise self.cannot_open_on(engine)
        table = self._tables_on(engine).open_parquet_path(self.target, of, engine.options.scratch_database)
        return engine.register(table, of)

    def _holds_parquet(self) -> bool:
        if self.target.format or not self.target.is_parquet:
            return self.target.is_parquet
        lake = self._lake(None)
        return lake.part_of(list_path(lake, self.target).newest, 4) == b"PAR1"
