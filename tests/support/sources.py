"""Put the same rows in every kind of source, so that one test can check them all."""

import uuid
from contextlib import closing

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from lakepact.model.targets import LocalFiles
from lakepact.sources.duckdb.target import DuckDbTable
from lakepact.sources.frames.target import Frame
from tests.support.contracts import AS_OF
from tests.support.engines import run, write_parquet


class CannotHold(Exception):
    """The source has no type for a column, or no way to keep a value apart from another."""


class InSource:
    """A new source overrides `store`, and joins SOURCES."""

    def __init__(self, folder):
        self.folder = folder

    def check(self, text, as_of=AS_OF, **queries):
        """Each object's rows are a DuckDB query. Raises CannotHold."""
        return run(text, {name: self.load(name, query) for name, query in queries.items()}, as_of)

    def load(self, name, query):
        return self.store(write_parquet(self.folder / uuid.uuid4().hex[:8] / f"{name}.parquet", query))

    def store(self, parquet):
        """Copies a Parquet file's rows into the source, and returns their target."""
        raise NotImplementedError


def leaves_of(of):
    fields = [of.field(at) for at in range(of.num_fields)]
    return [leaf for field in fields for leaf in leaves_of(field.type)] if fields else [of]


def rows_in(parquet, unless=lambda of: False):
    rows = pq.read_table(parquet)
    if lacking := [leaf for of in rows.schema.types for leaf in leaves_of(of) if unless(leaf)]:
        raise CannotHold(lacking)
    return rows


class InArrow(InSource):
    def store(self, parquet):
        return Frame(rows_in(parquet))


class InArrowStream(InSource):
    def store(self, parquet):
        rows = rows_in(parquet)
        return Frame(rows.to_reader(max_chunksize=2 + len(rows) // 100))


class InPandas(InSource):
    """With Arrow's types, since numpy's cannot tell NaN from null, nor hold a null among integers."""

    def store(self, parquet):
        import pandas as pd

        return Frame(rows_in(parquet).to_pandas(types_mapper=pd.ArrowDtype))


class InPolars(InSource):
    def store(self, parquet):
        import polars as pl

        return Frame(pl.from_arrow(rows_in(parquet)))


class InRelation(InSource):
    def store(self, parquet):
        return Frame(duckdb.connect().read_parquet(str(parquet)))


class InDuckDbFile(InSource):
    def store(self, parquet):
        with closing(duckdb.connect(path := str(parquet.with_suffix(".duckdb")))) as connection:
            connection.execute("CREATE TABLE t AS FROM read_parquet(?)", [str(parquet)])
        return DuckDbTable(path, "main", "t")


def _is_not_in_a_lake(of):
    is_fine = pa.types.is_timestamp(of) and of.unit == "ns"
    return is_fine or pa.types.is_unsigned_integer(of) or pa.types.is_null(of)


class InDelta(InSource):
    """The rows replace others, whose files stay in the folder."""

    settings = None

    def store(self, parquet):
        from deltalake import write_deltalake

        rows = rows_in(parquet, lambda of: _is_not_in_a_lake(of) or pa.types.is_time(of) or of == pa.uuid())
        write_deltalake(path := parquet.with_suffix(""), pa.concat_tables([rows, rows]), configuration=self.settings)
        write_deltalake(path, rows, mode="overwrite")
        return LocalFiles((str(path),))


class InMappedDelta(InDelta):
    settings = {"delta.columnMapping.mode": "name"}  # noqa: RUF012


class InDeltaMappedById(InDelta):
    """deltalake reads it, where DuckDB reads the other tables' files itself."""

    settings = {"delta.columnMapping.mode": "id"}  # noqa: RUF012


def iceberg_catalog(folder):
    from pyiceberg.catalog.sql import SqlCatalog

    catalog = SqlCatalog("lake", uri=f"sqlite:///{folder}/catalog.db", warehouse=f"file://{folder}")
    catalog.create_namespace_if_not_exists("shop")
    return catalog


class InIceberg(InSource):
    """The rows replace others, whose files stay in the folder."""

    def store(self, parquet):
        rows = rows_in(parquet, lambda of: _is_not_in_a_lake(of) or of in (pa.int8(), pa.int16()))
        with iceberg_catalog(parquet.parent) as catalog:
            table = catalog.create_table("shop.t", rows.schema)
            table.append(pa.concat_tables([rows, rows]))
            if len(rows):
                table.overwrite(rows)
            self.alter(table)
        return LocalFiles((table.location().removeprefix("file://"),))

    def alter(self, table):
        pass


class InAlteredIceberg(InIceberg):
    """Its files have a column that it has not, so pyiceberg reads it, where DuckDB reads a plain table's itself."""

    def store(self, parquet):
        rows = pq.read_table(parquet)
        pq.write_table(rows.append_column("dropped", pa.repeat(1, len(rows))), parquet)
        return super().store(parquet)

    def alter(self, table):
        with table.update_schema() as schema:
            schema.delete_column("dropped")


SOURCES = {
    "arrow": InArrow,
    "arrow stream": InArrowStream,
    "pandas": InPandas,
    "polars": InPolars,
    "relation": InRelation,
    "duckdb file": InDuckDbFile,
    "delta": InDelta,
    "mapped delta": InMappedDelta,
    "delta mapped by id": InDeltaMappedById,
    "iceberg": InIceberg,
    "altered iceberg": InAlteredIceberg,
}
