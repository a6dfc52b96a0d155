import hashlib
import json
import time
from datetime import date
from pathlib import Path

import pytest

from lakepact.errors import Unavailable
from lakepact.sources.source import Sources
from tests.support.commands import lakepact
from tests.support.contracts import settings
from tests.support.engines import write_parquet
from tests.support.schemas import valid

WELLS = """
- {name: api_number, logicalType: string, primaryKey: true}
- {name: period, logicalType: date, primaryKey: true, logicalTypeOptions: {format: MM/dd/yyyy}}
- {name: volume_bbl, logicalType: number, required: true}
"""
MONTHLY = [{"property": "latency", "value": 1, "unit": "month", "element": "t.period"}]
SUITE = """
kind: Suite
id: tuned
contract: case
checks: [{id: sane, predicate: volume_bbl >= 0, action: quarantine}]
"""
HEADER = "api_number,period,volume_bbl\n"
MAY, MAY_AGAIN = f"{HEADER}0501,05/01/2026,4000.5\n", f"{HEADER}0501,05/01/2026,4100\n"


def test_a_good_delivery_becomes_a_typed_release_with_its_proof(gate):
    gate.contract(WELLS)
    release = gate.deliver("Volume_bbl;period;api_number\n4000.5;05/01/2026;0501\n")
    assert (gate.exit_code, release["rows"]) == (0, {"in": 1, "released": 1, "quarantined": 0})
    assert gate.latest == Path("out/releases", release["id"])
    assert gate.types() == {"api_number": "VARCHAR", "period": "DATE", "volume_bbl": "DOUBLE"}
    assert gate.released() == [("0501", date(2026, 5, 1), 4000.5)]

    def sha256(path):
        return f"sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}"

    assert gate.manifest["delivery"]["input_hash"] == sha256(Path("delivery.csv"))
    assert gate.manifest["files"] == [{"path": "data.parquet", "hash": sha256(gate.latest / "data.parquet")}]
    linted = lakepact("lint", "contract.yaml", "--format", "json").json
    assert gate.manifest["contract"]["fingerprint"] == linted["artifact"]["fingerprint"]
    assert lakepact("check", "contract.yaml", gate.latest / "data.parquet").exit_code == 0


def test_the_manifest_counts_empty_rows(gate):
    gate.contract(WELLS)
    gate.deliver(f"{MAY}\n,,\n0502,05/01/2026,1\n")
    assert (gate.manifest["empty_rows"], gate.manifest["rows"]) == (2, {"in": 2, "released": 2, "quarantined": 0})


def test_a_changed_date_format_blocks_and_names_column_line_and_value(gate):
    gate.contract(WELLS)
    assert gate.deliver(f"{MAY}0502,2026-05-01,1\n") is None
    assert gate.exit_code == 1
    assert sorted(path.name for path in gate.out.glob("[!.]*")) == ["reports"]
    kept = valid("gate", json.loads(Path(gate.report["report"]).read_text()))
    (broken,) = [clause for clause in kept["clauses"] if clause["state"] == "fail"]
    assert (broken["id"], broken["samples"][0]["line"], broken["samples"][0]["value"]) == (
        "t.period:type",
        3,
        "2026-05-01",
    )


@pytest.mark.parametrize("text", [None, "", "<html>Service unavailable</html>", "api_number,period,period\n1,2,3\n"])
def test_what_cannot_be_read_publishes_nothing_and_keeps_its_report(gate, text):
    gate.contract(WELLS)
    assert (gate.deliver(text), gate.exit_code) == (None, 3)
    assert Path(gate.report["report"]).is_file()
    assert not (gate.out / "latest.json").exists()


def test_the_same_file_is_one_release_but_its_freshness_is_judged_again(gate):
    gate.contract(WELLS, slaProperties=MONTHLY)
    first, manifest = gate.deliver(MAY), gate.manifest
    assert gate.deliver(MAY, name="copy.csv") == first
    assert gate.deliver(MAY, as_of="2026-07-15") is None
    assert gate.clauses["sla:latency"]["state"] == "fail"
    assert (gate.manifest, len(list((gate.out / "releases").iterdir()))) == (manifest, 1)
    gate.contract(WELLS, version="2.0.0")
    assert gate.deliver(None)["id"] != first["id"]


def test_an_earlier_delivery_never_displaces_a_later_one(gate):
    gate.contract(WELLS)
    Path("a.csv").write_text(MAY)
    gate.deliver(HEADER, name="b.csv")  # lets the file system's clock move on
    later = gate.deliver(MAY_AGAIN, name="b.csv")
    earlier = gate.deliver(None, name="a.csv")
    assert (earlier["is_latest"], gate.latest.name) == (False, later["id"])
    assert (gate.out / "releases" / earlier["id"] / "data.parquet").is_file()


@pytest.mark.parametrize("name", ["a.csv", "b.csv"])
def test_a_new_file_with_an_old_modification_time_becomes_the_latest(gate, name):
    gate.contract(WELLS)
    gate.deliver(MAY, name="a.csv")
    assert gate.deliver(MAY_AGAIN, name=name, arrived=1000)["is_latest"]
    assert gate.released("volume_bbl") == [(4100,)]


def test_a_released_file_arrives_again_when_it_is_written_and_not_when_it_is_moved(gate):
    gate.contract(WELLS)
    gate.deliver(MAY, name="a.csv")
    gate.deliver(MAY_AGAIN, name="b.csv")
    Path("a.csv").rename("archived.csv")
    assert not gate.deliver(None, name="archived.csv")["is_latest"]
    Path("archived.csv").touch()
    assert gate.deliver(None, name="archived.csv")["is_latest"]


def test_a_folder_that_loses_its_newest_file_is_a_later_delivery(gate):
    gate.contract(WELLS)
    Path("in").mkdir()
    Path("in/a.csv").write_text(MAY)
    first = gate.deliver(None, name="in")
    Path("in/b.csv").write_text(f"{HEADER}0502,05/01/2026,1\n")
    assert gate.deliver(None, name="in")["rows"]["released"] == 2
    Path("in/b.csv").unlink()
    assert (gate.deliver(None, name="in"), gate.latest.name) == (first, first["id"])


def test_another_contract_cannot_take_over_a_folder(gate):
    gate.contract(WELLS)
    first = gate.deliver(MAY)
    gate.contract(WELLS, id="other")
    assert (gate.deliver(MAY_AGAIN), gate.exit_code, gate.latest.name) == (None, 2, first["id"])
    assert "holds releases of the contract case" in gate.messages[0]
    (gate.out / "latest.json").unlink()
    assert gate.deliver(None)["is_latest"]


def test_another_teams_contract_of_the_same_id_cannot_either(gate):
    gate.contract(WELLS)
    Path("d.csv").write_text(MAY)
    for team, exit_code in (("oil", 0), ("gas", 2), ("oil", 0)):
        Path("contracts", team).mkdir(parents=True, exist_ok=True)
        Path("contracts", team, "c.yaml").write_text(Path("contract.yaml").read_text())
        assert lakepact("gate", f"contracts/{team}/c.yaml", "d.csv", "--into", "out").exit_code == exit_code


def test_a_release_that_was_tampered_with_is_not_pointed_at_again(gate):
    gate.contract(WELLS)
    gate.deliver(MAY)
    data = gate.latest / "data.parquet"
    data.chmod(0o644)
    data.write_bytes(b"other")
    assert (gate.deliver(None), gate.exit_code) == (None, 3)
    assert "has been changed" in gate.clauses["t:present"]["reason"]


def test_a_file_dated_in_the_future_does_not_hold_latest(gate):
    gate.contract(WELLS)
    gate.deliver(MAY, name="a.csv", arrived=time.time() + 10**8)
    assert gate.deliver(MAY_AGAIN, name="b.csv")["is_latest"]
    assert not gate.deliver(None, name="a.csv")["is_latest"]


def test_a_pointer_that_a_wrong_clock_wrote_does_not_hold_latest(gate):
    gate.contract(WELLS)
    gate.deliver(MAY)
    pointer = gate.out / "latest.json"
    pointer.write_text(json.dumps(json.loads(pointer.read_text()) | {"arrival": "2999-01-01T00:00:00.000000+00:00"}))
    assert gate.deliver(MAY_AGAIN)["is_latest"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["d.csv", "--into", "s3://bucket/out"], "--into cannot be an address such as s3://"),
        (["d.csv", "--into", "file:///out"], "--into cannot be an address"),
        (["d.csv", "--into", ""], "--into is empty"),
        (["d.csv", "--into", "out", "--quarantine", " "], "--quarantine is empty"),
        (["d.csv", "--into", "out", "--quarantine", "gs://bucket"], "--quarantine cannot be an address"),
        (["", "--into", "out"], "the delivery is empty"),
        (["s3://bucket/d.csv", "--into", "out"], "the delivery cannot be an address"),
        (["d.csv", "t=d.csv", "--into", "out"], "t is the delivery"),
        (["d.csv", "t=", "--into", "out"], "t= names no path"),
        ([".", "--into", "out"], "is inside the delivery"),
    ],
)
def test_a_path_that_would_be_misread_is_refused(gate, arguments, cause):
    gate.contract(WELLS)
    Path("d.csv").write_text(MAY)
    done = lakepact("gate", "contract.yaml", *arguments)
    assert done.exit_code == 2
    assert cause in done.output
    assert sorted(path.name for path in Path().iterdir()) == ["contract.yaml", "d.csv"]


def test_a_sensitive_partition_in_the_path_is_in_no_report(gate):
    gate.contract("[{name: id}, {name: email, classification: pii}]")
    Path("email=ann@example.com").mkdir()
    for text in ("id\n1\n", ""):
        gate.deliver(text, name="email=ann@example.com/d.csv")
    assert [file for file in gate.out.rglob("*.json") if "ann@" in file.read_text()] == []


def test_nested_json_is_typed_and_loses_no_key(gate):
    gate.contract("""
    - {name: who, logicalType: object, properties: [{name: age, logicalType: integer}]}
    - {name: days, logicalType: array, items: {logicalType: date}}
    """)
    gate.deliver('{"who": {"age": "7", "note": [1]}, "days": ["2026-05-01"], "more": 1.50}\n{}\n', name="d.jsonl")
    assert gate.released() == [({"age": 7, "note": "[1]"}, [date(2026, 5, 1)], "1.50"), (None, None, None)]


def test_items_that_have_a_physical_name_are_typed_too(gate):
    gate.contract("[{name: days, logicalType: array, items: {physicalName: day, logicalType: date}}]")
    gate.deliver('{"days": ["2026-05-01"]}\n', name="d.jsonl")
    assert gate.released() == [([date(2026, 5, 1)],)]


def test_a_partitioned_parquet_folder_is_one_release(gate):
    gate.contract("[{name: id, logicalType: integer}, {name: day, logicalType: date}]")
    for day in (1, 2):
        write_parquet(Path(f"in/day=2026-05-0{day}/part.parquet"), f"SELECT {day}::TINYINT AS id")
    gate.deliver(None, name="in")
    assert (gate.types(), gate.released()) == (
        {"id": "TINYINT", "day": "DATE"},
        [(1, date(2026, 5, 1)), (2, date(2026, 5, 2))],
    )


def test_a_slice_narrows_the_checks_but_drops_no_row(gate):
    properties = [{"name": "kind"}, {"name": "n", "logicalType": "integer", "required": True}]
    gate.contract({"properties": properties, "customProperties": settings(where="kind = 'real'")})
    release = gate.deliver("kind,n\nreal,1\ntest,\ntest,x\n")
    assert release["rows"] == {"in": 3, "released": 2, "quarantined": 1}
    assert gate.released() == [("real", 1), ("test", None)]


def test_one_of_several_objects_is_gated_against_the_others(gate):
    orders = {"name": "orders", "properties": [{"name": "customer", "relationships": [{"to": "customers.id"}]}]}
    gate.contract(None, schema=[orders, {"name": "customers", "properties": [{"name": "id"}]}])
    Path("customers.csv").write_text("id\na\n")
    assert (gate.deliver("customer\na\n"), gate.exit_code) == (None, 2)
    assert (gate.deliver(None, "--object", "orders"), gate.exit_code) == (None, 3)
    assert gate.deliver(None, "--object", "orders", "customers=customers.csv")["rows"]["released"] == 1
    assert not [key for key, clause in gate.clauses.items() if clause.get("suite") == "customers"]
    assert (gate.deliver(None, "--object", "customers", name="customers.csv"), gate.exit_code) == (None, 2)


def test_a_server_that_is_out_of_reach_blocks_the_delivery(gate, monkeypatch):
    def out_of_reach(*_):
        raise Unavailable("could not list s3://lake/customers/")

    monkeypatch.setattr(Sources, "of", out_of_reach)
    orders = {"name": "orders", "properties": [{"name": "customer", "relationships": [{"to": "customers.id"}]}]}
    gate.contract(None, schema=[orders, {"name": "customers", "properties": [{"name": "id"}]}])
    assert (gate.deliver("customer\na\n", "--object", "orders"), gate.exit_code) == (None, 3)
    assert "could not list" in gate.clauses["orders.customer:foreignKey"]["reason"]


def test_a_suite_file_applies_and_is_part_of_the_id(gate):
    gate.contract(WELLS)
    Path("suite.yaml").write_text(SUITE)
    plain, tuned = gate.deliver(f"{MAY}0502,05/01/2026,-1\n"), gate.deliver(None, "--suite", "suite.yaml")
    assert (plain["id"] != tuned["id"], tuned["rows"]["quarantined"]) == (True, 1)
    assert gate.project(None, suites=["suite.yaml"]) == tuned


def test_the_text_report_ends_with_what_happened(gate):
    gate.contract(WELLS)
    for text, ending in {
        MAY: "RELEASED    1 row in out/releases/",
        HEADER: "BLOCKED     nothing was published",
    }.items():
        Path("d.csv").write_text(text)
        assert lakepact("gate", "contract.yaml", "d.csv", "--into", "out").stdout.splitlines()[-1].startswith(ending)
