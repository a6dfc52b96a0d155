"""Make tables the way that users have them: files put with boto3, and typed columns in Glue."""

import time
import uuid
from contextlib import suppress

import boto3

from lakepact.engines.engine import AthenaOptions
from tests.support.contracts import AS_OF, contract_text
from tests.support.engines import SCRATCH, run, write_parquet

PARQUET = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"
OPEN_CSV = "org.apache.hadoop.hive.serde2.OpenCSVSerde"
LAZY_SIMPLE = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"
OPENX_JSON = "org.openx.data.jsonserde.JsonSerDe"
HIVE_JSON = "org.apache.hive.hcatalog.data.JsonSerDe"
HEADER = {"skip.header.line.count": "1"}
ID = {"name": "id", "logicalType": "integer", "required": True}
ROWS = [{"id": "count", "metric": "rowCount", "mustBeGreaterThan": 0}]
FRESH = [{"id": "fresh", "property": "latency", "value": 1, "unit": "h", "element": "t"}]

_PARQUET_FORMATS = {
    "InputFormat": "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
    "OutputFormat": "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
}
_TEXT_FORMATS = {
    "InputFormat": "org.apache.hadoop.mapred.TextInputFormat",
    "OutputFormat": "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
}


def _columns(text):
    return [dict(zip(("Name", "Type"), column.split(), strict=True)) for column in text.split(", ") if column]


class UsersLake:
    """A bucket and a database of the same name. The table is `t`, under `t/`."""

    def __init__(self, folder):
        self.folder, self.name = folder, f"lake{uuid.uuid4().hex[:8]}"
        self.scratch_database = SCRATCH
        self.glue, self.s3, self.athena = map(boto3.client, ("glue", "s3", "athena"))
        self.s3.create_bucket(Bucket=self.name)
        self.glue.create_database(DatabaseInput={"Name": self.name, "LocationUri": self.uri("warehouse")})
        with suppress(self.glue.exceptions.AlreadyExistsException):
            self.glue.create_database(DatabaseInput={"Name": SCRATCH})
        self.server = {"server": "prod", "type": "athena", "schema": self.name, "stagingDir": self.uri("results/")}

    def uri(self, key):
        return f"s3://{self.name}/{key}"

    def put(self, key, content):
        self.s3.put_object(Bucket=self.name, Key=key, Body=content)

    def put_parquet(self, key, query):
        self.put(key, write_parquet(self.folder / "upload.parquet", query).read_bytes())

    def spoil_a_page(self, key):
        """The footer stays whole."""
        whole = self.s3.get_object(Bucket=self.name, Key=key)["Body"].read()
        self.put(key, whole[:4] + b"\xff" * 200 + whole[204:])

    def table(self, columns, keys="", serde=PARQUET, reader=None, settings=None, **storage):
        self.storage = {
            **(_PARQUET_FORMATS if serde == PARQUET else _TEXT_FORMATS),
            "Columns": _columns(columns),
            "Location": self.uri("t"),
            "NumberOfBuckets": -1,
            "SerdeInfo": {"SerializationLibrary": serde, "Parameters": reader or {}},
            **storage,
        }
        table = {
            "Name": "t",
            "TableType": "EXTERNAL_TABLE",
            "Parameters": {"EXTERNAL": "TRUE", **(settings or {})},
            "PartitionKeys": _columns(keys),
            "StorageDescriptor": self.storage,
        }
        self.glue.create_table(DatabaseName=self.name, TableInput=table)

    def partition(self, folder, *values, **storage):
        partition = {"Values": values, "StorageDescriptor": {**self.storage, "Location": self.uri(folder), **storage}}
        self.glue.create_partition(DatabaseName=self.name, TableName="t", PartitionInput=partition)

    def add_day(self, day, rows, names="id"):
        self.put_parquet(f"t/dt={day}/0.parquet", f"FROM (VALUES {rows}) t({names})")
        self.partition(f"t/dt={day}", day)

    def execute(self, statement):
        """Returns the cells of the first column."""
        started = self.athena.start_query_execution(
            QueryString=statement, QueryExecutionContext={"Database": self.name}
        )
        key = {"QueryExecutionId": started["QueryExecutionId"]}
        while (status := self.athena.get_query_execution(**key)["QueryExecution"]["Status"])["State"] == "RUNNING":
            time.sleep(0.05)
        assert status["State"] == "SUCCEEDED", status
        rows = self.athena.get_query_results(**key)["ResultSet"]["Rows"][1:]
        return [row["Data"][0].get("VarCharValue") for row in rows]

    def contract(self, schema_object, server=None, **top):
        return contract_text(schema_object, servers=[server or self.server], **top)

    def check(self, schema_object, server=None, as_of=AS_OF, **top):
        options = AthenaOptions(scratch_database=self.scratch_database)
        results = run(self.contract(schema_object, server, **top), as_of=as_of, athena=options)
        results.run = results.report.runs[0]
        return results
