import hashlib
import json
import re

import boto3
import pytest

from lakepact.stack import stored_contracts
from lakepact.stack.keys import ContractKey
from tests.stack.shop import FILE, REQUIRED
from tests.support.contracts import contract_text, settings
from tests.support.memory_stack import MemoryStack
from tests.support.schemas import valid
from tests.support.stacks import on_moto


@on_moto
def test_an_upload_is_stored_registered_scheduled_checked_and_published(stack, shop):
    sla = [{"property": "retention", "value": 7, "unit": "y"}]
    text = shop.contract(REQUIRED, customProperties=settings(schedule="30 6 * * 1"), slaProperties=sla)
    sent = f"# kept as sent\n{text}".replace("\n", "\r\n").encode("utf-16")
    receipt = stack.send(FILE, sent)

    assert (receipt["accepted"], receipt["change"]) == (True, "new")
    suite = {"name": "t", "target": f"{shop.database}.t", "unresolved": None, "schedules": ["30 6 * * MON UTC"]}
    assert receipt["suites"] == [suite]
    assert [clause["id"] for clause in receipt["not_enforced"]] == ["sla:retention"]
    assert stack.stores.results.read(f"documents/sales/case/{hashlib.sha256(sent).hexdigest()}") == sent
    items = boto3.resource("dynamodb").Table(stack.template.name("Registry")).scan()["Items"]
    assert {"current", "suite#t"} <= {item["sk"] for item in items if item["pk"] == "contract#sales/case"}
    assert {item["format_version"] for item in items} == {1}
    assert stack.expressions() == ["cron(30 6 ? * MON *)"]
    assert stack.states() == {"case": "fail"}
    required = stack.clauses("case")["t.id:required"]
    assert (required["state"], required["observed"], required["assurance"]) == ("fail", 1, "verified")


def test_an_invalid_upload_is_refused_by_line_and_changes_nothing(stack, shop):
    stack.send(FILE, shop.contract())
    before = (stack.compliance("case"), stack.expressions(), stack.runs())
    text = shop.contract("[{name: id, requried: true}]", version="2.0.0")
    receipt = stack.send(FILE, text)

    (error,) = receipt["diagnostics"]
    assert receipt["accepted"] is False
    assert "requried" in text.splitlines()[error["line"] - 1]
    assert "did you mean 'required'" in error["message"]
    assert (stack.compliance("case"), stack.expressions(), stack.runs()) == before
    assert [refusal["key"] for refusal in stack.index()["refusals"]] == [FILE]

    stack.send(FILE, shop.contract(version="2.0.0"))
    assert stack.index()["refusals"] == []


@pytest.mark.parametrize(
    ("key", "body", "cause"),
    [
        ("contracts/loose.yaml", contract_text("[]").encode(), "contracts/<team>/"),
        ("contracts/sales/README.md", b"# Ours", ".yaml, .yml or .json"),
        ("contracts/sales/empty.yaml", b"", "empty"),
        ("contracts/sales/picture.yaml", b"\x89PNG\r\n\x1a\n\x00\x81", "not UTF-8"),
    ],
)
def test_what_is_not_a_contract_gets_a_receipt_too(stack, key, body, cause):
    assert cause in stack.send(key, body)["diagnostics"][-1]["message"]
    assert stack.states() == {}


@on_moto
def test_awkward_names_are_safe_in_keys_and_schedule_names(stack, shop):
    ids = ["../a b/ü+%2F", "../A B/Ü+%2F", "x" * 300]
    for index, contract_id in enumerate(ids):
        text = shop.contract({"name": "t/..", "physicalName": "t", "properties": [{"name": "id"}]}, id=contract_id)
        assert stack.send(f"contracts/Sales & Co/{index} ü+%20.yaml", text)["accepted"]
    assert stack.states() == dict.fromkeys(ids, "pass")
    names = [schedule["Name"] for schedule in stack.schedules()]
    assert len(names) == 3
    assert all(re.fullmatch(r"[0-9A-Za-z_.-]{1,64}", name) for name in names)
    keys = [*stack.stores.results.keys("runs/"), *stack.stores.results.keys("compliance/")]
    assert all(re.fullmatch(r"(/?\w[\w.-]*)+", key, re.ASCII) for key in keys)


def test_the_longest_key_of_s3_fits_the_registry(stack, shop):
    key = f"contracts/sales/{'a' * 1003}.yaml"
    assert stack.send(key, shop.contract())["accepted"]
    assert max(len(sk.encode()) for items in stack.stores.table.partitions.values() for sk in items) <= 1024


def test_ingest_compiles_each_version_once(stack, monkeypatch):
    versions, real = [], stored_contracts.compile_contract

    def counted(document, context):
        versions.append(document.root.get("version").text)
        return real(document, context)

    for module in ("stack.stored_contracts", "lint.loading"):
        monkeypatch.setattr(f"lakepact.{module}.compile_contract", counted)
    for version in ("1.0.0", "2.0.0"):
        stack.upload(FILE, contract_text("[{name: id}]", version=version).encode())
        assert stack.functions["IngestFunction"].poll()
    assert (versions, stack.receipt(FILE)["diff"]["old"]["version"]) == (["1.0.0", "2.0.0"], "1.0.0")


def test_a_repeated_event_changes_nothing(stack, shop):
    receipt = stack.send(FILE, shop.contract())
    before = (stack.runs(), stack.index(), stack.expressions())
    stack.hand_to("Ingest", json.dumps({"detail": {"object": {"key": FILE}}}))
    stack.finish()
    assert (stack.runs(), stack.index(), stack.expressions()) == before
    assert stack.receipt(FILE) == receipt


@on_moto
def test_one_bad_message_holds_up_no_other(stack, shop):
    stack.hand_to("Ingest", "not JSON")
    stack.upload(FILE, shop.contract().encode())
    stack.settle()
    assert stack.dead_letters() == 1
    assert stack.states() == {"case": "pass"}


def test_versions_are_stored_once_and_the_last_upload_is_current(stack, shop):
    first, second = shop.contract(), shop.contract(REQUIRED, version="2.0.0")
    stack.send(FILE, first)
    assert stack.send(FILE, f"# a comment\n{first}")["change"] == "unchanged"
    assert len(stack.runs()) == 1
    refused = stack.send(FILE, shop.contract(REQUIRED))
    assert (refused["accepted"], stack.states()) == (False, {"case": "pass"})
    assert "version 1.0.0 is already stored" in refused["diagnostics"][-1]["message"]
    assert (stack.send(FILE, second)["change"], stack.states()) == ("new", {"case": "fail"})
    assert (stack.send(FILE, first)["change"], stack.states()) == ("rolled_back", {"case": "pass"})
    replaced = stack.send(FILE, shop.contract(REQUIRED), replace=True)
    assert (replaced["change"], stack.states()) == ("replaced", {"case": "fail"})


def test_the_bucket_decides_the_order_not_the_events(stack, shop):
    for version in ("1.0.0", "3.0.0", "2.0.0"):
        stack.upload(FILE, shop.contract(version=version).encode())
    stack.finish()
    assert stack.compliance("case")["version"] == "2.0.0"
    assert len(list(stack.stores.results.keys(f"receipts/{FILE}/"))) == 3


def test_an_id_belongs_to_the_first_team(stack, shop):
    stack.send(FILE, shop.contract())
    receipt = stack.send("contracts/web/case.yaml", shop.contract(REQUIRED, version="2.0.0"))
    assert "belongs to the team sales" in receipt["diagnostics"][-1]["message"]
    assert stack.states() == {"case": "pass"}


def test_deleting_the_file_stops_its_schedules_and_keeps_its_runs(stack, shop):
    stack.send(FILE, shop.contract())
    stack.delete(FILE)
    stack.finish()
    assert (stack.states(), stack.expressions(), len(stack.runs())) == ({}, [], 1)
    assert valid("compliance", stack.stores.results.read_json("compliance/contracts/sales/case.json"))["withdrawn"]
    assert (stack.send(FILE, shop.contract())["change"], stack.states()) == ("restored", {"case": "pass"})


def test_a_file_that_takes_another_id_gives_up_the_old_one(stack, shop):
    stack.send(FILE, shop.contract(id="typo"))
    stack.send(FILE, shop.contract())
    assert (stack.states(), len(stack.expressions())) == ({"case": "pass"}, 1)
    assert stack.stores.registry.current(ContractKey("sales", "typo")) is None


def test_a_relationship_is_checked_once_its_contract_arrives(stack, shop):
    shop.fill("SELECT 1 AS id", table="parents")
    link = [{"to": "parents.yaml#schema/t/properties/id"}]
    stack.send(FILE, shop.contract([{"name": "id", "relationships": link}]))
    assert stack.clauses("case")["t.id:foreignKey"]["state"] == "unverified"
    parent = shop.contract({"physicalName": "parents", "properties": [{"name": "id"}]}, id="parents")
    stack.send("contracts/sales/parents.yaml", parent)
    found = stack.clauses("case")["t.id:foreignKey"]
    assert (found["state"], found["observed"]) == ("fail", 1)


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        ({"type": "kafka", "host": "broker"}, "of type kafka"),
        ({"type": "local", "path": "t.parquet", "format": "parquet"}, "cannot be reached from the stack"),
        ({"type": "athena", "schema": "${AWS_SECRET_ACCESS_KEY}"}, "which is not set"),
    ],
)
def test_a_suite_with_no_target_is_unverified(stack, server, cause):
    receipt = stack.send(FILE, contract_text("[{name: id}]", servers=[{"server": "main", **server}]))
    assert cause in receipt["suites"][0]["unresolved"]
    assert stack.states() == {"case": "unverified"}
    assert cause in stack.clauses("case")["t:present"]["reason"]


def test_variables_come_from_the_stack_parameter(shop):
    stack = MemoryStack(variables=f"OTHER=1, DB={shop.database}")
    stack.send(FILE, shop.contract(servers=[{"server": "lake", "type": "athena", "schema": "${DB}"}]))
    assert stack.states() == {"case": "pass"}


@on_moto
def test_an_upload_that_cannot_be_read_is_refused_and_holds_up_no_later_one(stack, shop):
    boto3.client("s3").put_object(
        Bucket=stack.stores.inbox.name, Key=FILE, Body=shop.contract(), StorageClass="GLACIER"
    )
    stack.finish()
    assert "it is archived" in stack.receipt(FILE)["diagnostics"][0]["message"]
    assert stack.send(FILE, shop.contract())["change"] == "new"


def test_past_the_stacks_limits_there_is_still_a_receipt(stack):
    wide = contract_text(schema=[{"name": f"t{number}"} for number in range(251)])
    receipt = stack.send(f"contracts/sales/{'ü' * 500}.yaml", wide)
    assert "at most 250 objects" in receipt["diagnostics"][0]["message"]
