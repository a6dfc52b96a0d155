"""`type: trino`: the checks run on the cluster, and credentials go only to a host that the user has named."""

import base64
import socket
import subprocess
import threading
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml
from hypothesis import Phase
from werkzeug import Request, Response
from werkzeug.serving import make_server

from lakepact.engines.trino.engine import TrinoEngine
from lakepact.model.hosted_tables import Address, TrinoTable
from lakepact.records import to_json
from lakepact.sources.trino.source import described_type
from tests.agreement.test_agreement import differences_between, differences_from_oracle, for_each_example
from tests.sources.glue.tables import ID
from tests.sources.test_every_source import CASES, EXACT, IS_FULL, ORDERS, assert_cases
from tests.support.commands import lakepact
from tests.support.contracts import AS_OF, contract_text, settings
from tests.support.engines import OnTrino, run
from tests.support.schemas import valid

HOST = "127.0.0.1"


def server_at(port, catalog="awsdatacatalog", schema="shop"):
    return {"server": "cluster", "type": "trino", "host": HOST, "port": port, "catalog": catalog, "schema": schema}


def check(schema_object, server):
    return run(contract_text(schema_object, servers=[server]), folder=Path())


class OnCluster(OnTrino):
    """The same tables, reached with Trino's own client and not through Athena's API."""

    def __init__(self, folder, port):
        super().__init__(folder)
        self.address, self.server = Address(HOST, port), server_at(port, schema=self.database)

    def load(self, name, source):
        super().load(name, source)
        return TrinoTable(self.address, "awsdatacatalog", self.database, name)


@pytest.fixture
def port(athena):
    return urlsplit(athena.trino_url).port


@pytest.fixture
def cluster(port, tmp_path):
    return OnCluster(tmp_path, port)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_values_keep_their_exactness_and_their_periods(cluster, on_duckdb, far_from_utc):
    rows = f"SELECT * REPLACE (placed AT TIME ZONE 'UTC' AS placed) FROM ({ORDERS})"
    found, in_parquet = cluster.check(EXACT, t=rows), on_duckdb.check(EXACT, t=rows)
    assert (found.of("t.placed:maximum"), found.not_passing) == (("fail", 49), in_parquet.not_passing)
    assert differences_between(found, in_parquet) == {}
    assert found["t.status:enum"].periods == in_parquet["t.status:enum"].periods != []
    assert {clause.assurance for clause in found.values() if clause.state == "pass"} == {"verified"}
    assert valid("check", to_json(found.report.record()))["suites"][0]["engine"] == "trino"


def test_the_cases_give_their_answers(cluster):
    assert_cases(cluster, CASES if IS_FULL else CASES[::20])


def test_drawn_examples_agree_with_the_oracle(cluster):
    def agree(example):
        assert differences_from_oracle(example, cluster.check(example.text, **example.queries)) == {}

    for_each_example(agree, 40 if IS_FULL else 1, [Phase.generate])


def test_an_iceberg_table_is_read_at_one_snapshot_without_its_deleted_rows(lake, port):
    lake.execute(
        f"CREATE TABLE iceberg.{lake.name}.t AS SELECT id, UUID '12151fd2-7586-11e9-8f9e-2a86e4085a59' AS u "
        "FROM (VALUES 1, NULL, NULL) v(id)"
    )
    declared = [ID, {"name": "u", "logicalType": "string", "logicalTypeOptions": {"format": "uuid"}}]
    before = check(declared, server_at(port, "iceberg", lake.name))
    lake.execute(f"DELETE FROM iceberg.{lake.name}.t WHERE id IS NULL")
    after = check(declared, server_at(port, "iceberg", lake.name))
    assert (before.not_passing, after.not_passing) == ({"t.id:required": ("fail", 2)}, {})
    assert (after.report.runs[0].snapshot.kind, after.report.runs[0].snapshot == before.report.runs[0].snapshot) == (
        "iceberg",
        False,
    )
    Path("c.yaml").write_text(contract_text(declared, servers=[server_at(port, "iceberg", lake.name)]))
    assert "2 of 3 rows" in lakepact("check", "c.yaml", "--snapshot", before.report.runs[0].snapshot.id).output


@pytest.mark.parametrize(
    ("described", "read"),
    [
        (
            "row(a integer, Unit price decimal(9,2), due date date)",
            "struct<a:integer,Unit price:decimal(9,2),due date:date>",
        ),
        ('array(row("a b" varchar, at timestamp(6) with time zone))', "array<struct<a b:varchar,at:timestamptz>>"),
        ("map(varchar, row(a b row(c-d array(real))))", "map<varchar,struct<a b:struct<c-d:array<real>>>>"),
        ("map(varchar, interval day to second)", "map<varchar,interval day to second>"),
        ("row(a interval day to second, b date)", "struct<a:interval day to second,b:date>"),
    ],
)
def test_a_field_of_a_row_keeps_the_spaces_in_its_name(described, read):
    assert str(described_type(described)) == read


def test_a_table_with_no_files_is_named_by_its_rows(port):
    catalogs = {"physicalName": "catalogs", "properties": [{"name": "catalog_name", "unique": True}]}
    found = check(catalogs, server_at(port, "system", "metadata"))
    assert (found["t.catalog_name:unique"].assurance, found.report.runs[0].snapshot.kind) == ("verified", "rows")


def test_padding_is_no_part_of_a_value_and_nanoseconds_are_never_rounded_away(lake, port):
    lake.table("code char(4), seen timestamp")
    lake.put_parquet("t/0.parquet", "SELECT 'ab' AS code, '2026-06-01 00:00:00.000000001'::TIMESTAMP_NS AS seen")
    seen = {"name": "seen", "logicalType": "timestamp", "logicalTypeOptions": {"maximum": "2026-06-01T00:00:00Z"}}
    code = {"name": "code", "logicalType": "string", "logicalTypeOptions": {"maxLength": 2}}
    found = check([code, seen], server_at(port, schema=lake.name))
    assert (found["t.code:maxLength"].state, found["t.seen:maximum"].state) == ("pass", "unverified")


def test_a_load_during_the_run_leaves_no_snapshot(lake, port, monkeypatch):
    lake.table("id int", "dt string")
    lake.add_day("2026-06-01", "(1)")
    server = server_at(port, schema=lake.name)
    query, days = TrinoEngine.query, ["2026-06-02"]

    def loading_meanwhile(engine, statement):
        if "count_if" in statement.text and days:
            lake.add_day(days.pop(), "(2)")
        return query(engine, statement)

    monkeypatch.setattr(TrinoEngine, "query", loading_meanwhile)
    changed = check([ID], server)
    assert (changed.report.runs[0].snapshot, changed["t:notEmpty"].assurance) == (None, "attested")
    lake.add_day("2026-06-03", "(NULL::INT)")
    later = check([ID], server)
    assert (later.report.runs[0].snapshot.kind, later["t.id:required"].periods[0].period) == ("files", "2026-06-03")


def test_init_check_failed_rows_profile_and_backtest(cluster):
    cluster.load(
        "orders", "SELECT i AS id, DATE '2026-04-01' + (i // 50)::INT AS day FROM range(3000) r(i) WHERE i // 50 <> 55"
    )
    drafted = yaml.safe_load(
        lakepact("init", f"trino://{cluster.address}/awsdatacatalog/{cluster.database}.orders").stdout
    )
    assert drafted["servers"] == [cluster.server | {"server": "production"}]
    drafted["schema"][0]["properties"][0]["logicalTypeOptions"] = {"minimum": 2}
    Path("c.yaml").write_text(yaml.safe_dump(drafted | {"customProperties": settings(period="day")}))
    assert (
        "2 failing rows in bad.csv" in lakepact("check", "c.yaml", "--as-of", AS_OF, "--failed-rows", "bad.csv").output
    )
    assert "2,950" in lakepact("profile", "c.yaml").output
    periods = lakepact("backtest", "c.yaml", "--as-of", "2026-05-31", "--format", "json").json["periods"]
    assert [period["period"] for period in periods if period["findings"]] == ["2026-05-26"]
    assert "there is no table trino://" in check([ID], cluster.server)["t.id:required"].reason


@pytest.mark.parametrize(
    ("environment", "sent"),
    [
        ({"TRINO_HOST": HOST, "TRINO_PASSWORD": "SECRET"}, f"Basic {base64.b64encode(b'ann:SECRET').decode()}"),
        ({"TRINO_HOST": HOST, "TRINO_TOKEN": "SECRET"}, "Bearer SECRET"),
        ({"TRINO_PASSWORD": "SECRET", "TRINO_TOKEN": "SECRET"}, None),
        ({"TRINO_HOST": "trino.invalid", "TRINO_PASSWORD": "SECRET"}, None),
        ({"TRINO_HOST": HOST, "TRINO_PORT": "1", "TRINO_PASSWORD": "SECRET"}, None),
    ],
)
def test_credentials_go_only_to_a_named_host_and_only_over_tls(monkeypatch, environment, sent):
    heard = set()

    @Request.application
    def refusing(request):
        heard.add(request.headers.get("Authorization"))
        return Response(f"refused {heard}", 401)

    Path("netrc").write_text("default login ann password SECRET\n")
    certificate, key = make_certificate()
    for name, value in {
        "TRINO_USER": "ann",
        "NETRC": "netrc",
        "REQUESTS_CA_BUNDLE": certificate,
        **environment,
    }.items():
        monkeypatch.setenv(name, value)
    server = make_server(HOST, 0, refusing, ssl_context=(certificate, key) if sent else None)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    result = check([ID], server_at(server.port))["t.id:required"]
    server.shutdown()
    assert (heard, result.state) == ({sent}, "unverified")
    assert ("refused the credentials" in result.reason, "SECRET" in result.reason) == (True, False)


@pytest.mark.parametrize("answer", ["<html>Sign in</html>", "{}", "[]"])
def test_a_server_that_is_not_trino_is_unverified(answer):
    server = make_server(HOST, 0, Response(answer))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    result = check([ID], server_at(server.port))["t.id:required"]
    server.shutdown()
    assert (result.state, "does not answer as Trino does" in result.reason) == ("unverified", True), result.reason


def make_certificate():
    made = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out cert.pem -subj /CN=t"
    subprocess.run(["openssl", *made.split(), "-addext", f"subjectAltName=IP:{HOST}"], check=True, capture_output=True)
    return "cert.pem", "key.pem"


def test_a_cluster_that_is_down_and_a_missing_extra_are_unverified(monkeypatch):
    with socket.socket() as unheard:
        unheard.bind((HOST, 0))
        server = server_at(unheard.getsockname()[1])
        result = check([ID], server)["t.id:required"]
    assert (result.state, "Connection refused" in result.reason) == ("unverified", True)
    monkeypatch.setattr("lakepact.sources.trino.source.find_spec", lambda _: None)
    assert 'pip install ".[trino]"' in check([ID], server)["t.id:required"].reason
