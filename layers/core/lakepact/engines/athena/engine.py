"""Athena, through pyathena."""

import logging
import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, cast

import boto3
import pyathena
from pyathena.model import AthenaQueryExecution
from pyathena.util import RetryConfig

from lakepact.aws_session import RETRIES, calling, is_transient
from lakepact.engines.athena.checkpoint import RunCheckpoint
from lakepact.engines.athena.dialect import TrinoDialect
from lakepact.engines.athena.errors import failure_of, is_retryable
from lakepact.engines.engine import (
    AthenaOptions,
    Capabilities,
    Consumer,
    LimitReached,
    QueryFailed,
    QueryResult,
    StillRunning,
)
from lakepact.errors import CannotVerify, Unavailable
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import Access, CatalogTable
from lakepact.model.types import parse_type, struct_of
from lakepact.sql.builder import Sql, identifier, joined, sql
from lakepact.sql.dialect import Dialect
from lakepact.sql.partitions import Partition, PartitionListing, digest
from lakepact.sql.table import Table

ATTEMPTS = 3  # in a row, at a query that fails for a transient cause
ROUNDS = 5  # of those, in a run that can be resumed
POLL_SECONDS = 0.5

_TIME_IS_UP = "the run's time was up"

# It logs a traceback for each error that it also raises.
logging.getLogger("pyathena").addHandler(logging.NullHandler())


class AthenaEngine:
    name = "athena"
    dialect: Dialect = TrinoDialect()
    capabilities = Capabilities(is_billed=True, is_local=False, rounds_timestamps=True)

    def __init__(self, session: boto3.Session, access: Access, options: AthenaOptions) -> None:
        self.access, self.options, self._workgroup = access, options, access.workgroup or "primary"
        self._checkpoint = RunCheckpoint(options)
        self.pinned_snapshots = self._checkpoint.snapshots  # of Iceberg tables, by label; a resumed run keeps them
        self._token, self._is_out_of_time = "", False
        self._execution: AthenaQueryExecution | None = None
        self._iceberg_formats: dict[str, int] = {}  # by the table's SQL
        with calling("reach Athena"):
            self._connection = pyathena.connect(
                session=session,
                config=RETRIES,
                retry_config=RetryConfig(attempt=1),  # on top of botocore's, its own would take many minutes
                work_group=self._workgroup,
                s3_staging_dir=access.staging_dir or "",
                poll_interval=POLL_SECONDS,
                result_fetcher="GetQueryResults",
                on_poll=self._polled,
            )
        self._client: Any = self._connection.client
        self._client.meta.events.register("provide-client-params.athena.StartQueryExecution", self._add_token)

    def register(self, table: Table, of: SchemaObject) -> Table:
        """Takes note of a table that queries will read. A resumed run gets it back as the run first saw it."""
        if table.commits and table.commits.format_version:
            self._iceberg_formats[table.relation.text] = table.commits.format_version
        table = table if table.version else replace(table, partition_listing=cache(self._cut_off))
        return self._checkpoint.as_first_seen(table, digest(table.label, of.name))

    def _cut_off(self) -> PartitionListing | None:
        """The workgroup's limit on bytes is the only bound on the size of a table whose files cannot be listed."""
        with suppress(CannotVerify), calling("read the workgroup"):
            settings = self._client.get_work_group(WorkGroup=self._workgroup)["WorkGroup"].get("Configuration", {})
            if most := settings.get("BytesScannedCutoffPerQuery"):
                return PartitionListing((), (Partition((), "", most),))
        return None

    def query(self, query: Sql) -> QueryResult:
        return self.stream(query, None)

    def stream(self, query: Sql, consumer: Consumer | None) -> QueryResult:
        if self._is_out_of_time:
            raise LimitReached(_TIME_IS_UP, "no further query was started")
        run_id, checkpoint = self.options.run_id, self._checkpoint
        name = digest(checkpoint.versions, query.text)
        while True:
            self._token = digest(run_id, checkpoint.failures.get(name, 0), checkpoint.versions, query.text)
            try:
                return self._execute(query, consumer)
            except pyathena.error.Error as error:
                if self._execution is None or self._execution.state not in ("FAILED", "CANCELLED"):
                    raise _failed_call(error) from None
                self._allow_another_attempt(name, self._execution)

    def _allow_another_attempt(self, name: str, failed: AthenaQueryExecution) -> None:
        """Raises QueryFailed if there is to be none, and Unavailable if it must wait."""
        formats = (version for table, version in self._iceberg_formats.items() if table in (failed.query or ""))
        failure, failures = failure_of(failed, max(formats, default=0)), self._checkpoint.failures.get(name, 0) + 1
        may_wait = self.options.resume_store and not (self.options.is_last_attempt or failure.is_out_of_resources)
        if not is_retryable(failed) or failures >= ATTEMPTS * (ROUNDS if may_wait else 1):
            raise failure from None
        self._checkpoint.failures[name] = failures
        if failures % ATTEMPTS == 0:
            self._checkpoint.save()
            raise Unavailable(f"Athena keeps failing for a cause that may pass ({failure.kind})") from None

    def _execute(self, query: Sql, consumer: Consumer | None) -> QueryResult:
        self._execution = None
        with self._connection.cursor() as cursor:
            cursor.execute(query.text)
            if consumer:
                consumer(cast("Any", cursor))  # it fetches one page at a time
            rows: Any = cursor.fetchall()
            return QueryResult(rows, cursor.data_scanned_in_bytes, [column[0] for column in cursor.description or ()])

    def _add_token(self, params: dict[str, Any], **_: Any) -> None:
        params["ClientRequestToken"] = self._token  # pyathena has no argument for it

    def _polled(self, execution: Any) -> None:
        self._execution = execution
        is_going = execution.state in ("QUEUED", "RUNNING")
        if not (is_going and self.options.seconds_left and self.options.seconds_left() <= 0):
            return
        if not self.options.is_last_attempt:
            self._checkpoint.save()
            raise StillRunning(f"the query {execution.query_id} is still running")
        with suppress(CannotVerify, Unavailable), calling("stop a query"):  # Athena's own timeout ends it then
            self._client.stop_query_execution(QueryExecutionId=execution.query_id)
        detail = f"the query {execution.query_id} had not ended, so it was stopped"
        self._is_out_of_time = True
        raise LimitReached(_TIME_IS_UP, detail, execution.data_scanned_in_bytes or 0)

    def describe(self, target: CatalogTable) -> Table:
        """By queries that read no rows. A catalog's copy of a Delta or Hudi table's columns can be stale."""
        relation = identifier(target.catalog, target.database, target.table)
        no_rows = sql("SELECT * FROM {} LIMIT 0", relation)
        try:
            names = self.query(no_rows).column_names
            # A result's own metadata says only "row" or "array" of a nested column.
            types = joined(sql("typeof({})", identifier("t", name)) for name in names)
            (row,) = self.query(sql("SELECT {} FROM (VALUES 1) one LEFT JOIN ({}) t ON TRUE", types, no_rows)).rows
        except QueryFailed as failure:
            if failure.kind in ("TABLE_NOT_FOUND", "SCHEMA_NOT_FOUND"):
                raise CannotVerify(f"there is no table {target}") from None
            raise CannotVerify(f"{target} cannot be described: {failure.kind}: {failure.detail}") from None
        columns = {name.lower(): parse_type(of) for name, of in zip(names, row, strict=True)}
        return Table.lasting(str(target), relation, struct_of(columns))


def _failed_call(error: Exception) -> Exception:
    if is_transient(error.__cause__ or error):
        return Unavailable(f"Athena is busy or out of reach: {error}")
    is_about_query = re.search("line [0-9]|query_?string", str(error), re.IGNORECASE)
    detail = re.sub(r"Value '.*' at 'query", "The value at 'query", str(error), flags=re.DOTALL)  # it is all quoted
    return QueryFailed("Athena refused the call", detail, may_quote_data=False, stops_every_query=not is_about_query)
