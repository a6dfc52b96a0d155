"""`lakepact check` on a folder of contracts."""

import json
from pathlib import Path
from xml.etree.ElementTree import fromstring

import pytest

from tests.support.commands import lakepact

KEY = {"name": "id", "logicalType": "integer", "required": True}
LINK = {"to": "customers.yaml#schema/customers/properties/id"}


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content))


def contract(name, *properties, **more):
    schema = [{"name": name, "properties": [KEY, *properties], **more}]
    return {"apiVersion": "v3.2.0", "kind": "DataContract", "id": name, "version": "1.0.0", "schema": schema}


def states(*arguments):
    done = lakepact("check", "lake", *arguments, "--format", "json")
    return done.exit_code, {report["contract"]["id"]: report["state"] for report in done.json if "contract" in report}


@pytest.fixture(autouse=True)
def lake(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("lake/customers.yaml", contract("customers"))
    write("lake/orders.yaml", contract("orders", {"name": "buyer", "logicalType": "integer", "relationships": [LINK]}))
    write("lake/notes.yaml", "not: a contract")
    write("data/Customers.csv", "id\n1\n2\n")
    write("data/orders/part-0.csv", "id,buyer\n1,2\n")


def test_each_object_and_each_target_of_a_relationship_is_found_by_name():
    assert states("data") == (0, {"customers": "pass", "orders": "pass"})
    write("data/orders/part-1.csv", "id,buyer\n2,3\n")
    assert states("data") == (1, {"customers": "pass", "orders": "fail"})
    assert lakepact("check", "lake", "data").stdout.endswith("FAIL        2 contracts: 1 fail, 1 pass\n")


def test_data_that_is_absent_is_unverified_and_a_failure_is_worse():
    write("lake/more/items.yaml", contract("items"))
    assert states("data") == (3, {"customers": "pass", "orders": "pass", "items": "unverified"})
    assert "data has no file or folder named items" in lakepact("check", "lake", "data").stdout
    write("data/orders/part-1.csv", "id,buyer\n2,3\n")
    assert states("data")[0] == 1


def test_two_files_with_one_name_are_not_taken_for_one_table():
    write("data/customers.json", '{"id": 1}')
    assert states("data")[1]["customers"] == "unverified"


@pytest.mark.parametrize("path", ["data/raw.customers.csv", "data/raw/customers.csv"])
def test_a_name_with_its_database_comes_first(path):
    write("lake/raw.yaml", contract("customers", physicalName="raw.customers") | {"id": "raw"})
    write(path, "id\nx\n")
    assert states("data")[1] == {"customers": "pass", "orders": "pass", "raw": "fail"}


def test_a_contract_that_is_refused_does_not_stop_the_rest():
    write("lake/broken.yaml", "kind: DataContract\nid: [\n")
    assert states("data") == (2, {"customers": "pass", "orders": "pass"})
    refusal = lakepact("check", "lake", "data", "--format", "json").json[0]
    assert (refusal["accepted"], refusal["artifact"]["source"]) == (False, "lake/broken.yaml")
    suites = fromstring(lakepact("check", "lake", "data", "--format", "junit").stdout)
    assert [suite.get("name") for suite in suites] == ["lake/broken.yaml", "customers", "orders"]
    assert (suites.get("errors"), suites.get("failures")) == ("1", "0")
    assert int(suites.get("tests")) == len(suites.findall("*/testcase"))


def test_suite_files_apply_and_one_with_no_contract_is_refused():
    checks = "checks: [{id: many, metric: rowCount, mustBeGreaterThan: 5}]"
    write("lake/extra.yaml", f"kind: Suite\nid: extra\ncontract: orders\n{checks}")
    assert states("data") == (1, {"customers": "pass", "orders": "fail"})
    write("lake/extra.yaml", f"kind: Suite\nid: extra\ncontract: ordres\n{checks}")
    done = lakepact("check", "lake", "data")
    assert done.exit_code == 2
    assert "lake/extra.yaml:3: error: no contract in the folder has the id 'ordres'; did you mean" in done.output


def test_without_data_each_contract_uses_its_server():
    server = {"server": "laptop", "type": "local", "path": "../data/Customers.csv", "format": "csv"}
    write("lake/customers.yaml", contract("customers") | {"servers": [server]})
    Path("lake/orders.yaml").unlink()
    assert states() == states("--server", "laptop") == (0, {"customers": "pass"})
    assert lakepact("check", "lake", "--server", "prod").exit_code == 2


def test_out_lists_every_contract_and_explain_runs_none():
    assert states("data", "--out", "site")[0] == 0
    index = json.loads(Path("site/data/index.json").read_text())
    assert [entry["id"] for entry in index["contracts"]] == ["customers", "orders"]
    assert len(lakepact("check", "lake", "data", "--explain", "--format", "json").json) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["data"], "data holds no contract"),
        (["lake", "data/Customers.csv"], "is not a folder"),
        (["lake", "data", "data"], "takes one folder of data"),
        (["lake", ""], "takes one folder of data"),
        (["lake", "--snapshot", "1"], "--snapshot is for one contract"),
    ],
)
def test_a_call_that_cannot_work_is_refused(arguments, cause):
    done = lakepact("check", *arguments)
    assert (done.exit_code, cause in done.output) == (2, True), done.output
