"""ORC and Avro tables in Glue give the answers that the same rows give as Parquet."""

import io
import json
import uuid

import fastavro
import pyarrow as pa
import pytest
from pyarrow import orc

from lakepact.engines.engine import AthenaOptions
from lakepact.model.targets import GLUE_CATALOG, Access, CatalogTable
from lakepact.model.types import parse_type
from lakepact.sources.files.parquet.reader import footer_columns
from lakepact.sources.glue.athena.scratch_tables import hive_type
from tests.agreement.test_agreement import differences_between
from tests.sources.test_every_source import CASES, EXACT, IS_FULL, ORDERS, assert_cases
from tests.support.contracts import AS_OF
from tests.support.engines import SCRATCH, run
from tests.support.sources import CannotHold, InSource, rows_in

_HIVE = "org.apache.hadoop.hive"
_AVRO_TYPES = {
    pa.bool_(): "boolean",
    pa.int32(): "int",
    pa.int64(): "long",
    pa.float32(): "float",
    pa.float64(): "double",
    pa.string(): "string",
    pa.binary(): "bytes",
    pa.date32(): {"type": "int", "logicalType": "date"},
    pa.timestamp("us"): {"type": "long", "logicalType": "timestamp-millis"},
}


class InGlue(InSource):
    def __init__(self, lake):
        super().__init__(lake.folder)
        self.lake = lake

    def check(self, text, as_of=AS_OF, **queries):
        targets = {name: self.load(name, query) for name, query in queries.items()}
        return run(text, targets, as_of, AthenaOptions(scratch_database=SCRATCH))

    def store(self, parquet):
        name, columns = f"t_{uuid.uuid4().hex[:8]}", footer_columns(parquet.read_bytes()[4:], "t").parts
        if not all(hive_type(of) and of != parse_type("timestamptz") for _, of in columns):
            raise CannotHold(columns)
        content, parameters = self.written(parquet)
        self.lake.put(f"{name}/0", content)
        storage = {
            "Columns": [{"Name": column.lower(), "Type": hive_type(of)} for column, of in columns],
            "Location": self.lake.uri(name),
            "NumberOfBuckets": -1,
            "InputFormat": f"{_HIVE}.ql.io.{self.formats.format('Input')}",
            "OutputFormat": f"{_HIVE}.ql.io.{self.formats.format('Output')}",
            "SerdeInfo": {"SerializationLibrary": f"{_HIVE}.{self.serde}"},
        }
        table = {"Name": name, "TableType": "EXTERNAL_TABLE", "StorageDescriptor": storage, "Parameters": parameters}
        self.lake.glue.create_table(DatabaseName=self.lake.name, TableInput=table)
        return CatalogTable(GLUE_CATALOG, self.lake.name, name, Access())


class InOrc(InGlue):
    serde, formats = "ql.io.orc.OrcSerde", "orc.Orc{}Format"

    def written(self, parquet):
        rows = rows_in(parquet, lambda of: pa.types.is_unsigned_integer(of) or of in (pa.null(), pa.uuid()))
        orc.write_table(rows, content := io.BytesIO())
        return content.getvalue(), {}


class InAvro(InGlue):
    serde, formats = "serde2.avro.AvroSerDe", "avro.AvroContainer{}Format"

    def written(self, parquet):
        rows = rows_in(parquet, lambda of: of not in _AVRO_TYPES and not pa.types.is_decimal(of))
        if not all(name.isascii() and name.isidentifier() for name in rows.column_names):
            raise CannotHold(rows.column_names)
        schema = avro_type(pa.struct(rows.schema))
        fastavro.writer(content := io.BytesIO(), schema, rows.to_pylist(maps_as_pydicts="strict"), codec="deflate")
        return content.getvalue(), {"avro.schema.literal": json.dumps(schema)}


def avro_type(of):
    if pa.types.is_struct(of):
        fields = [{"name": field.name, "type": ["null", avro_type(field.type)]} for field in of]
        return {"type": "record", "name": f"r{uuid.uuid4().hex}", "fields": fields}
    if pa.types.is_map(of):
        if of.key_type != pa.string():
            raise CannotHold(of)
        return {"type": "map", "values": ["null", avro_type(of.item_type)]}
    if pa.types.is_list(of):
        return {"type": "array", "items": ["null", avro_type(of.value_type)]}
    if pa.types.is_decimal(of):
        return {"type": "bytes", "logicalType": "decimal", "precision": of.precision, "scale": of.scale}
    return _AVRO_TYPES[of]


@pytest.fixture(params=[InOrc, InAvro])
def in_glue(request, lake):
    return request.param(lake)


def test_values_keep_their_exactness_and_their_periods(in_glue, on_duckdb):
    rows = f"SELECT * REPLACE (TIMESTAMP '2026-06-15 07:00:00.5' + to_hours(id % 2) AS placed) FROM ({ORDERS})"
    found, in_parquet = in_glue.check(EXACT, t=rows), on_duckdb.check(EXACT, t=rows)
    assert (differences_between(found, in_parquet), len(found.not_passing)) == ({}, 8)
    assert found["t.status:enum"].periods == in_parquet["t.status:enum"].periods
    assert found["t.id:type"].assurance == "verified"


def test_the_cases_give_their_answers(in_glue):
    assert_cases(in_glue, CASES if IS_FULL else CASES[isinstance(in_glue, InOrc) :: 25])
