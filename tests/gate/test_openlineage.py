"""OpenLineage events. The client does not check types, so each event is rebuilt from its type hints, and must match."""

import json
import threading
import types
import typing
from enum import Enum
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import attr
import pytest
from openlineage.client import event_v2, facet_v2
from openlineage.client.naming import dataset as naming
from openlineage.client.serde import Serde
from openlineage.client.transport.http import HttpConfig, HttpTransport

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.lineage.runs import lineage_run
from lakepact.model.targets import Access, CatalogTable, S3Path
from lakepact.results.reports import CheckReport
from lakepact.results.runs import SuiteRun
from tests.support.commands import lakepact
from tests.support.contracts import compiled, contract_text, settings
from tests.support.schemas import valid

ORDERS = [
    {"name": "id", "primaryKey": True},
    {"name": "total", "logicalType": "number", "logicalTypeOptions": {"minimum": 0}},
    {"name": "note", "required": True, "customProperties": settings(severity="warn")},
]
GOOD, BAD = "id,total,note\na,1,\n", "id,total,note\nOFFENDER,-1,x\n"
FACETS = {
    "columnLineage": facet_v2.column_lineage_dataset.ColumnLineageDatasetFacet,
    "dataQualityAssertions": facet_v2.data_quality_assertions_dataset.DataQualityAssertionsDatasetFacet,
    "errorMessage": facet_v2.error_message_run.ErrorMessageRunFacet,
    "jobType": facet_v2.job_type_job.JobTypeJobFacet,
    "outputStatistics": facet_v2.output_statistics_output_dataset.OutputStatisticsOutputDatasetFacet,
    "schema": facet_v2.schema_dataset.SchemaDatasetFacet,
    "sql": facet_v2.sql_job.SQLJobFacet,
    "version": facet_v2.dataset_version_dataset.DatasetVersionDatasetFacet,
}


def rebuilt(value, of):
    """The client's object for some JSON. It fails on a key, a type or a facet that the client lacks there."""
    origin, arguments = typing.get_origin(of), typing.get_args(of)
    if origin is types.UnionType:
        return rebuilt(value, arguments[0])
    if origin is list:
        return [rebuilt(item, arguments[0]) for item in value]
    if origin is dict:
        if attr.has(arguments[1]) and issubclass(arguments[1], facet_v2.BaseFacet):
            assert all(issubclass(FACETS[key], arguments[1]) for key in value)
            return {key: rebuilt(facet, FACETS[key]) for key, facet in value.items()}
        return {key: rebuilt(member, arguments[1]) for key, member in value.items()}
    if attr.has(of):
        hints = typing.get_type_hints(of)
        given = {key: member for key, member in value.items() if not key.endswith("schemaURL")}  # it sets its own
        return of(**{key.lstrip("_"): rebuilt(member, hints[key]) for key, member in given.items()})
    assert issubclass(of, Enum) or type(value) is of
    return of(value)


def agreed(event):
    standard = json.loads(json.dumps(event))
    if own := standard["run"]["facets"].pop("lakepact_result", None):
        assert valid("openlineage-facet", own)["_schemaURL"] == facet_v2.RunFacet()._schemaURL
    assert json.loads(Serde.to_json(rebuilt(standard, event_v2.RunEvent))) == standard
    return event


def events():
    start, end = (agreed(json.loads(line)) for line in Path("events.jsonl").read_text().splitlines()[-2:])
    assert (start["eventType"], start["run"]["runId"]) == ("START", end["run"]["runId"])
    assert start["job"]["name"] == end["job"]["name"]
    return end


def assertions(event):
    return {
        assertion["name"]: assertion
        for assertion in event["inputs"][0]["inputFacets"]["dataQualityAssertions"]["assertions"]
    }


def name_of(named):
    return {"namespace": named.get_namespace(), "name": named.get_name()}


def check(text, *flags):
    Path("orders.csv").write_text(text)
    return lakepact("check", "contract.yaml", "orders.csv", "--format", "json", *flags)


@pytest.fixture(autouse=True)
def orders(gate, monkeypatch):
    for name in ("OPENLINEAGE_API_KEY", "OPENLINEAGE_NAMESPACE", "LAKEPACT_LINEAGE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    gate.contract(ORDERS)


@pytest.fixture
def endpoint():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.heard.append(
                (self.path, self.headers["Authorization"], self.headers["Content-Type"], json.loads(body))
            )
            self.send_response(server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.status, server.url = [], 201, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_check_tells_the_result_of_every_check_and_no_value():
    report = check(BAD, "--lineage", "events.jsonl").json
    event = events()
    assert (event["eventType"], event["job"]["name"], event["outputs"]) == ("FAIL", "case.check", [])
    assert event["inputs"][0].items() >= name_of(naming.LocalFileSystem(str(Path("orders.csv").absolute()))).items()
    assert event["inputs"][0]["facets"]["version"]["datasetVersion"] == report["suites"][0]["snapshot"]["id"]
    assert {name: assertion["success"] for name, assertion in assertions(event).items()} == {
        clause["id"]: clause["state"] == "pass" for clause in report["clauses"] if "suite" in clause
    }
    broken = assertions(event)["t.total:minimum"]
    assert [broken[key] for key in ("column", "status", "severity", "actual")] == ["total", "fail", "error", "1"]
    assert "OFFENDER" not in Path("events.jsonl").read_text()


def test_a_warning_completes_and_what_is_unverified_is_no_success():
    check(GOOD, "--lineage", "events.jsonl")
    warned = assertions(events())["t.note:required"]
    assert (events()["eventType"], warned["success"], warned["severity"]) == ("COMPLETE", False, "warn")
    check("", "--lineage", "events.jsonl")
    assert events()["eventType"] == "FAIL"
    assert {(assertion["success"], assertion["status"]) for assertion in assertions(events()).values()} == {
        (False, "error")
    }


@pytest.mark.parametrize(
    ("target", "named"),
    [
        (S3Path("s3a://lake/orders/", None), naming.S3("lake", "orders")),
        (
            CatalogTable("awsdatacatalog", "shop", "t", Access("eu-west-1")),
            naming.Athena("eu-west-1", "AwsDataCatalog", "shop", "t"),
        ),
        (
            CatalogTable("awsdatacatalog", "shop", "t", Access()),
            naming.Athena("us-east-1", "AwsDataCatalog", "shop", "t"),
        ),
    ],
)
def test_the_lake_is_named_as_the_client_names_it(target, named):
    contract = compiled(contract_text(ORDERS))
    with lineage_run("events.jsonl", contract, "job", pytest.fail) as run:
        run.checked(CheckReport(contract, [SuiteRun("t", None, [])]), {contract.suites[0].object: target})
    assert events()["inputs"][0].items() >= name_of(named).items()


def test_a_gate_names_its_release_and_a_blocked_one_has_no_output(gate):
    release = gate.deliver(GOOD.upper(), "--lineage", "events.jsonl")
    (output,) = events()["outputs"]
    assert (events()["job"]["name"], output["name"]) == ("case.t.gate", str(Path("out/releases").absolute()))
    assert output["facets"]["version"]["datasetVersion"] == release["id"]
    assert output["outputFacets"]["outputStatistics"]["rowCount"] == 1
    assert {field["name"]: field["type"] for field in output["facets"]["schema"]["fields"]} == gate.types()
    assert output["facets"]["columnLineage"]["fields"]["total"]["inputFields"][0]["field"] == "TOTAL"
    gate.deliver(BAD, "--lineage", "events.jsonl")
    assert (events()["eventType"], events()["outputs"]) == ("FAIL", [])
    assert events()["run"]["facets"]["errorMessage"]["message"] == "fail: t.total:minimum"


def test_a_project_gives_its_column_lineage_only_if_that_is_complete(gate):
    transform = "SELECT code AS id, a::INT + b::INT AS total, 'x' AS note FROM source WHERE b <> ''"
    gate.project("code,a,b\nk,1,2\n", "--lineage", "events.jsonl", transform=transform)
    event = events()
    lineage = event["outputs"][0]["facets"]["columnLineage"]

    def uses(fields):
        assert {field["name"] for field in fields} <= {event["inputs"][0]["name"]}
        return [(field["field"], how["type"], how["subtype"]) for field in fields for how in field["transformations"]]

    assert {name: uses(column["inputFields"]) for name, column in lineage["fields"].items()} == {
        "id": [("code", "DIRECT", "IDENTITY")],
        "total": [("a", "DIRECT", "TRANSFORMATION"), ("b", "DIRECT", "TRANSFORMATION")],
        "note": [],
    }
    assert uses(lineage["dataset"]) == [("b", "INDIRECT", "FILTER")]
    assert (event["job"]["name"], event["job"]["facets"]["sql"]["query"]) == ("wells", transform)
    assert assertions(event)["t:primaryKey"]["column"] == "code"
    assert gate.project(GOOD, "--lineage", "events.jsonl", transform="SELECT COLUMNS('.*') FROM source")
    assert "columnLineage" not in events()["outputs"][0]["facets"]
    assert gate.manifest["transform"]["lineage"]["complete"] is False


def test_a_sensitive_partition_is_not_in_a_name(gate):
    gate.contract("[{name: id}, {name: email, classification: pii}]")
    Path("email=ann@example.com").mkdir()
    gate.deliver("id\n1\n", "--lineage", "events.jsonl", name="email=ann@example.com/d.csv")
    assert events()["eventType"] == "COMPLETE"
    assert "ann@" not in Path("events.jsonl").read_text()


def test_a_run_that_is_interrupted_is_ended(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(DuckDbEngine, "query", interrupted)
    check(GOOD, "--lineage", "events.jsonl")
    assert events()["eventType"] == "ABORT"


def test_an_endpoint_hears_what_the_client_would_send(endpoint, monkeypatch):
    monkeypatch.setenv("LAKEPACT_LINEAGE", endpoint.url)
    monkeypatch.setenv("OPENLINEAGE_API_KEY", "the-key")
    monkeypatch.setenv("OPENLINEAGE_NAMESPACE", "shop")
    assert check(GOOD).exit_code == 0
    start, end = endpoint.heard
    assert (agreed(end[-1])["eventType"], end[-1]["job"]["namespace"]) == ("COMPLETE", "shop")
    client = HttpTransport(
        HttpConfig.from_dict({"url": endpoint.url, "auth": {"type": "api_key", "apiKey": "the-key"}})
    )
    client.emit(rebuilt(start[-1], event_v2.RunEvent))
    client.close()
    assert endpoint.heard[-1] == start


@pytest.mark.parametrize("status", [302, 307, 401, 500, None])
def test_an_endpoint_that_fails_is_a_warning_and_shows_no_secret(endpoint, monkeypatch, status):
    monkeypatch.setenv("OPENLINEAGE_API_KEY", "SECRET")
    endpoint.status = status
    if status is None:
        endpoint.shutdown()
        endpoint.server_close()
    done = check(GOOD, "--lineage", f"{endpoint.url}/own?token=SECRET")
    assert (done.exit_code, done.json["state"]) == (0, "warn")
    assert "the lineage event COMPLETE was not sent" in done.output
    assert "SECRET" not in done.output
    assert [path for path, *_ in endpoint.heard] == ["/own?token=SECRET"] * (2 if status else 0)


@pytest.mark.parametrize(
    "destination", ["", ".", "no/such/events", "s3://bucket/SECRET", "http://", "http://a:SECRET@{}", "http://{}x"]
)
def test_a_destination_that_cannot_work_is_refused_first(gate, endpoint, destination):
    gate.deliver(GOOD, "--lineage", destination.format(endpoint.url.removeprefix("http://")))
    assert (gate.exit_code, gate.out.exists(), endpoint.heard) == (2, False, [])
    assert "SECRET" not in gate.output
