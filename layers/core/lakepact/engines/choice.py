"""Choose the engine for each target, and make each only when it is first needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import AthenaOptions, Engine, EngineFor
from lakepact.errors import CannotVerify
from lakepact.model.targets import GLUE_CATALOG, Access, CatalogTable, LocalFiles, S3Path, Target, Unresolved

if TYPE_CHECKING:
    from lakepact.sources.glue.client import Lake


@contextmanager
def engines(athena: AthenaOptions | None, memory_limit: int | None = None) -> Iterator[EngineFor]:
    """With no options for Athena, DuckDB reads the lake too."""

    @cache
    def lake(region: str | None) -> "Lake":
        from lakepact.sources.glue.client import Lake  # boto3 and pyathena are slow to import, and files need neither

        if athena is None:
            return Lake(region)
        return Lake(None if athena.access else region, athena.role_arn, athena.forbidden_buckets)

    @cache
    def athena_engine(access: Access, options: AthenaOptions) -> Engine:
        from lakepact.engines.athena.engine import AthenaEngine

        return AthenaEngine(lake(access.region), access, options)

    def needs_a_table_of_ours(target: CatalogTable) -> bool:
        """On Athena, to be read as its files are. A large Parquet table stays there even so."""
        from lakepact.sources.glue.downloads import can_download, only_for_athena
        from lakepact.sources.glue.hive import GlueTable
        from lakepact.sources.glue.listing import table_contents

        table = GlueTable.find(lake(target.access.region), target) if target.catalog == GLUE_CATALOG else None
        if table and table.kind == "parquet" and table.cut_columns and not only_for_athena(table):
            return can_download(table_contents(lake(target.access.region), target.database, table.definition))
        return table is not None and table.kind in ("csv", "json")

    def holds_parquet(target: S3Path) -> bool:
        from lakepact.sources.glue.listing import path_contents

        if target.format or not target.is_parquet:
            return target.is_parquet
        return lake(None).part_of(path_contents(lake(None), target).newest, 4) == b"PAR1"

    def engine_for(target: Target) -> Engine:
        if isinstance(target, Unresolved):
            raise CannotVerify(target.reason)
        if isinstance(target, S3Path) and target.format not in (None, "parquet", "csv", "json"):
            raise CannotVerify(f"a path in the format {target.format} is not read; register it as a Glue table")
        if athena is None or isinstance(target, LocalFiles):
            return duckdb
        if isinstance(target, S3Path):
            is_for_athena = athena.scratch_database and holds_parquet(target)
            return athena_engine(athena.access or Access(), athena) if is_for_athena else duckdb
        if not athena.scratch_database and needs_a_table_of_ours(target):
            return duckdb
        return athena_engine(athena.access or target.access, athena)

    duckdb = DuckDbEngine(lake, memory_limit)
    try:
        yield engine_for
    finally:
        duckdb.close()
