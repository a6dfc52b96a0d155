"""Append a release to a table in one commit, once for each delivery.

The commit itself records the delivery. It succeeds only if nobody has committed since that record was read.
"""

import random
import re
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as parquet
from msgspec import structs
from pyiceberg import exceptions
from pyiceberg.catalog import Catalog, load_catalog
from pyiceberg.table import Table, TableProperties

from lakepact.errors import CannotVerify
from lakepact.gate.iceberg import deliveries
from lakepact.gate.iceberg.fitting import Fitting, schema_for
from lakepact.gate.records import IcebergCommit
from lakepact.sources.iceberg.catalogs import TableSettings, calling

DELIVERY, RELEASE = deliveries.SUMMARY_KEY, "lakepact.release"
ATTEMPTS = 8

_CREDENTIALS = re.compile(r"(?<=://)[^/]*:[^/]*@")


class IcebergTable:
    def __init__(self, settings: TableSettings, local_times: Collection[str]) -> None:
        self._settings, self._local_times = settings, local_times
        self.name, self._identifier = settings.name, settings.identifier

    def check_fit(self, data: Path, delivery: str) -> None:
        """Raises CannotVerify if the catalog is out of reach, or the table cannot take every row as it is."""
        with self._calling(), parquet.ParquetFile(data) as file:
            if self._catalog.table_exists(self._identifier):
                table = self._catalog.load_table(self._identifier)
                if deliveries.holds(table, delivery):
                    return
                schema = table.schema().as_arrow()
                keys = [table.schema().find_column_name(field.source_id) for field in table.spec().fields]
            else:
                schema, keys = schema_for(file.schema_arrow), []
            floats = [field.name for field in schema if field.name in keys and pa.types.is_floating(field.type)]
            for batch in self._fitted(file, schema):
                if found := [name for name in floats if batch.column(name).is_nan().true_count]:
                    raise CannotVerify(f"it is partitioned by {found[0]}, which has a NaN")

    def append(self, data: Path, delivery: str, release_id: str, *, adding_to: str | None = None) -> IcebergCommit:
        """`adding_to` is a release of this delivery that the table holds, and `data` the rest. Raises CannotVerify."""
        with self._calling(), parquet.ParquetFile(data) as file:
            for attempt in range(ATTEMPTS):
                table = self._load_or_create(file.schema_arrow)
                if deliveries.holds(table, delivery):
                    existing = self._commit_of(table, delivery, is_new=False)
                    if adding_to is None or existing.release_id != adding_to:
                        return existing
                with suppress(exceptions.CommitFailedException):
                    self._commit(table, file, delivery, release_id)
                    return structs.replace(self._commit_of(table, delivery, is_new=True), rows=file.metadata.num_rows)
                time.sleep(random.uniform(0, 0.1 * 2**attempt))
            raise CannotVerify(f"other writers committed first, {ATTEMPTS} times in a row")

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            with calling(self._settings.properties):
                yield
        except CannotVerify as why:
            raise CannotVerify(f"the Iceberg table {self.name} did not take the rows: {why}") from None

    @cached_property
    def _catalog(self) -> Catalog:
        with suppress(Exception):  # of two first users of a SQL catalog, one fails to make its tables
            return load_catalog(self._settings.catalog, **self._settings.properties)
        return load_catalog(self._settings.catalog, **self._settings.properties)

    def _load_or_create(self, release: pa.Schema) -> Table:
        if not self._catalog.table_exists(self._identifier):
            if not self._catalog.namespace_exists(self._identifier[:-1]):
                self._create_namespace()
            with suppress(exceptions.TableAlreadyExistsError):
                self._catalog.create_table(self._identifier, schema_for(release))
        return self._catalog.load_table(self._identifier)

    def _create_namespace(self) -> None:
        try:
            self._catalog.create_namespace(self._identifier[:-1])
        except Exception:  # a SQL catalog that loses a race raises its database's own error
            if not self._catalog.namespace_exists(self._identifier[:-1]):
                raise

    def _fitted(self, file: parquet.ParquetFile, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        return map(Fitting(file.schema_arrow, schema, self._local_times), file.iter_batches())

    def _commit(self, table: Table, file: parquet.ParquetFile, delivery: str, release_id: str) -> None:
        # pyiceberg would retry on top of the winning commit, which may be this delivery's. Only this copy changes.
        no_retries = {**table.properties, TableProperties.COMMIT_NUM_RETRIES: "0"}
        table.metadata = table.metadata.model_copy(update={"properties": no_retries})
        schema = table.schema().as_arrow()
        rows = pa.RecordBatchReader.from_batches(schema, self._fitted(file, schema))
        with table.transaction() as transaction:
            summary = {DELIVERY: delivery, RELEASE: release_id}
            transaction.append(rows if table.spec().is_unpartitioned() else rows.read_all(), summary)
            transaction.set_properties(deliveries.properties_with(table, delivery))

    def _commit_of(self, table: Table, delivery: str, *, is_new: bool) -> IcebergCommit:
        commit = IcebergCommit(table=self.name, location=_CREDENTIALS.sub("", table.location()), is_new=is_new)
        for snapshot in reversed(table.snapshots()):
            if snapshot.summary and snapshot.summary[DELIVERY] == delivery:
                release_id, snapshot_id = snapshot.summary[RELEASE], str(snapshot.snapshot_id)
                return structs.replace(commit, release_id=release_id, snapshot_id=snapshot_id)
        return commit
