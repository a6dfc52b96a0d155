"""Evidence bundles claim no more than their results prove, and no change to one goes unnoticed."""

import io
import json
import zipfile
from pathlib import Path

import pytest
import yaml

from lakepact.evidence.archive import MANIFEST, archive_of, changes_in, listing_of
from lakepact.formats import hash_of
from lakepact.records import encode
from tests.evidence.bundles import Bundle
from tests.support.commands import lakepact
from tests.support.contracts import AS_OF
from tests.support.documents import contract, product, write
from tests.support.schemas import valid

LATER = "2026-06-16T00:00:00Z"
ORDERS = contract(
    "orders",
    {"name": "id", "logicalType": "integer", "required": True},
    {"name": "email", "classification": "pii"},
    slaProperties=[{"property": "retention", "value": 3, "unit": "y"}, {"property": "availability", "value": "99%"}],
    roles=[{"role": "analysts", "access": "read"}],
    support=[],
)
THEIRS = {
    "runId": "4b1f",
    "datacontractCliVersion": "0.11.0",
    "dataContractId": "orders",
    "dataContractVersion": "1.0.0",
    "result": "passed",
    "checks": [{"type": "field_required", "result": "passed", "failedSamples": [{"email": "secret@example.com"}]}],
}
THEIR_JUNIT = """<?xml version="1.0" ?><testsuite id="4b1f" name="orders">
<properties><property name="dataContractId" value="orders"/></properties>
<testcase name="a"/><testcase name="b"><failure message="no"/></testcase></testsuite>"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("contracts/shop/orders.yaml"), ORDERS)
    write(Path("contracts/bi/revenue.yaml"), product("revenue", ["orders"], ["daily"]))
    Path("good.csv").write_text("id,email\n1,a@example.com\n")
    Path("bad.csv").write_text("id,email\noffender,a@example.com\n,b@example.com\n")


def checked(data, *options, as_of=AS_OF, contract_file="contracts/shop/orders.yaml"):
    saved = Path("results", f"{len([*Path().glob('results/*')])}.json")
    write(saved, lakepact("check", contract_file, data, "--as-of", as_of, "--format", "json", *options).json)
    return saved


def test_a_bundle_stands_alone():
    bundle = Bundle("contracts", "--results", checked("good.csv"))
    for artifact in bundle.json["artifacts"]["artifacts"]:
        assert bundle.members[artifact["path"]] == Path(artifact["artifact"]["source"]).read_bytes()
    assert bundle.digest == hash_of(bundle.members["manifest.json"])
    assert [node["id"] for node in bundle.json["graph"]["nodes"] if not node["resolved"]] == ["daily"]
    assert (bundle.entries["orders"]["state"], bundle.clause("t.id:required")) == ("pass", ("pass", "verified"))
    proof = bundle.entries["orders"]["proofs"]["t.id:required"]
    assert (proof["engine"], proof["as_of"], proof["target"]) == ("duckdb", AS_OF, "good.csv")
    (run,) = valid("check", json.loads(bundle.members[proof["result"]]))["suites"]
    assert run["snapshot"] == proof["snapshot"]
    assert "SELECT" in run["queries"][0]
    assert "downstream: revenue (product), daily (contract)" in bundle.members["README.txt"].decode()


def test_declarations_are_never_checked_and_absent_is_not_unsupported():
    entry = Bundle("contracts", "--results", checked("good.csv")).entries["orders"]
    assert entry["sections"] == {
        **dict.fromkeys(["quality", "relationships", "servers", "description", "team", "support", "price"], "absent"),
        **dict.fromkeys(["retention", "roles", "classification"], "declared"),
        "schema": "enforced",
        "service_levels": "unsupported",
    }
    assert [declaration["kind"] for declaration in entry["declarations"]] == ["retention", "roles", "classification"]
    declared = [
        clause for clause in entry["clauses"] if clause["id"].endswith(("retention", "roles", "classification"))
    ]
    assert [clause["assurance"] for clause in declared] == ["attested"] * 3


def test_the_sections_of_a_legacy_contract():
    model = {"fields": {"a": {"type": "string", "pii": True}}, "quality": [{"type": "text", "description": "good"}]}
    legacy = {"dataContractSpecification": "1.1.0", "id": "old", "info": {"title": "x", "version": "1", "owner": "bi"}}
    write(Path("old.yaml"), legacy | {"models": {"t": model}, "servicelevels": {"retention": {"period": "P1Y"}}})
    assert {
        name: state for name, state in Bundle("old.yaml").entries["old"]["sections"].items() if state != "absent"
    } == {
        "quality": "unsupported",
        "schema": "enforced",
        **dict.fromkeys(["team", "retention", "classification"], "declared"),
    }


def test_with_no_result_nothing_is_verified():
    bundle = Bundle("contracts")
    assert (bundle.entries["orders"]["state"], bundle.clause("t.id:required")) == (
        "unverified",
        ("not_run", "attested"),
    )


def test_a_result_of_another_text_proves_nothing():
    result = checked("good.csv")
    Path("contracts/shop/orders.yaml").write_text("# Only the layout changes.\n" + yaml.safe_dump(ORDERS))
    assert Bundle("contracts", "--results", result).entries["orders"]["state"] == "pass"
    write(Path("contracts/shop/orders.yaml"), ORDERS | {"name": "Orders"})
    bundle = Bundle("contracts", "--results", result)
    assert (bundle.entries["orders"]["verified"], bundle.json["results"]["results"][0]["is_proof"]) == (0, False)
    assert "proves nothing: it is of another text" in lakepact("evidence", "contracts", "--results", result).stdout


def test_a_result_under_a_suite_file_proves_nothing_of_the_clause_that_it_loosened():
    overrides = {
        "kind": "Suite",
        "id": "lenient",
        "contract": "orders",
        "clauses": {"t.id:required": {"severity": "warn"}},
    }
    result = checked("bad.csv", "--suite", write(Path("lenient.yaml"), overrides))
    assert Bundle("contracts", "--results", result).clause("t.id:required") == ("not_run", "attested")
    assert Bundle("contracts", "lenient.yaml", "--results", result).clause("t.id:required") == ("warn", "verified")


def test_a_later_pass_replaces_a_failure_only_on_the_same_data():
    checked("bad.csv")
    checked("good.csv", as_of=LATER)
    assert Bundle("contracts", "--results", "results").clause("t.id:required") == ("fail", "verified")
    Path("bad.csv").write_text(Path("good.csv").read_text())
    checked("bad.csv", as_of=LATER)
    assert Bundle("contracts", "--results", "results").clause("t.id:required") == ("pass", "verified")
    assert Bundle("contracts", "--results", "results", "--as-of", AS_OF).clause("t.id:required")[0] == "fail"


def test_the_folder_of_a_gate():
    for data, as_of in [("bad.csv", AS_OF), ("good.csv", LATER)]:
        lakepact("gate", "contracts/shop/orders.yaml", data, "--into", "out", "--as-of", as_of)
    bundle = Bundle("contracts", "--results", "out")
    assert {result["state"] for result in bundle.json["results"]["results"]} == {"fail", "pass"}
    assert bundle.clause("t.id:required") == ("pass", "verified")
    (manifest,) = Path("out").rglob("manifest.json")
    assert Bundle("contracts", "--results", manifest).clause("t.id:required") == ("pass", "verified")


def test_attachments_are_labelled_and_raise_nothing():
    Path("theirs.xml").write_text(THEIR_JUNIT)
    bundle = Bundle("contracts", "--attach", write(Path("theirs.json"), THEIRS), "--attach", "theirs.xml")
    records = {attachment["source"]: attachment for attachment in bundle.json["results"]["attachments"]}
    assert {(record["origin"], record["contract"]["id"]) for record in records.values()} == {
        ("datacontract-cli", "orders")
    }
    assert [records[source]["claimed_result"] for source in ("theirs.json", "theirs.xml")] == ["passed", "failed"]
    assert bundle.members[records["theirs.xml"]["path"]].decode() == THEIR_JUNIT
    assert bundle.json["ledger"] == Bundle("contracts").json["ledger"]


def test_no_sample_is_kept():
    result = checked("bad.csv")
    content = Bundle("contracts", "--results", result, "--attach", write(Path("theirs.json"), THEIRS)).path.read_bytes()
    assert "offender'" in result.read_text()
    assert not [value for value in (b"offender", b"@example.com") if value in content]


def test_a_profile_is_kept_without_its_ranges():
    Path("good.csv").write_text("id\n98765432109\n")
    assert "98765432109" in lakepact("profile", "good.csv").stdout
    bundle = Bundle("contracts", "--results", "profiles")
    (record,) = bundle.json["results"]["results"]
    assert valid("profile", json.loads(bundle.members[record["path"]]))["rows"] == 1
    assert not record["is_proof"]
    assert b"98765432109" not in bundle.path.read_bytes()


def test_the_same_evidence_gives_the_same_bundle_and_another_never_overwrites_it():
    arguments = ("evidence", "contracts", "--results", checked("good.csv"), "--as-of")
    first, again, other = (lakepact(*arguments, as_of) for as_of in (AS_OF, AS_OF, LATER))
    assert (first.exit_code, again.stdout, other.exit_code) == (0, first.stdout, 2)
    assert lakepact("evidence", "verify", "evidence.zip", first.stdout.split()[-1]).exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["contracts", "--results", "theirs.json"], "use --attach"),
        (["contracts", "--results", "cut.json"], "cut.json is damaged: at $.suites[0]: Object missing required field"),
        (["contracts", "--results", "undated.json"], "there is no such time as 2026-13-01"),
        (["contracts", "--results", "later.json"], "upgrade Lakepact to read it"),
        (["contracts", "--results", "nowhere.json"], "nowhere.json cannot be read"),
        (["contracts", "--attach", "results/0.json"], "give it with --results"),
        (["contracts", "--attach", "good.csv"], "is not a result of datacontract-cli"),
        (["contracts", "results/0.json"], "give it with --results"),
        (["contracts", "--out", "good.csv/bundle.zip"], "cannot be written"),
        (["results"], "there is no contract"),
        (["verify", "good.csv", "--digest", "1234"], "64 hex digits"),
        (["verify", "good.csv"], "cannot vouch for itself"),
    ],
)
def test_a_mistake_is_refused(arguments, says):
    cut = json.loads(checked("good.csv").read_text())
    write(Path("later.json"), cut | {"format_version": 2})
    write(Path("undated.json"), cut | {"suites": [cut["suites"][0] | {"as_of": "2026-13-01T00:00:00Z"}]})
    del cut["suites"][0]["as_of"]
    write(Path("cut.json"), cut)
    write(Path("theirs.json"), THEIRS)
    done = lakepact("evidence", *arguments)
    assert (done.exit_code, Path("evidence.zip").exists()) == (2, False), done.output
    assert says in done.output


def test_every_byte_counts():
    members = {"a.txt": b"one", "b/c.txt": b""}
    manifest = encode({"members": listing_of(members)}, indent=1)
    bundle, digest = archive_of({**members, MANIFEST: manifest}), hash_of(manifest)
    assert changes_in(bundle, digest) == []
    # Bundles that are kept must verify for ever, so these bytes must never change.
    assert hash_of(bundle) == "sha256:63a9b2329baaf68d9a3b31349ce0366d8a0d6639510c0cd9771b1cf16c53d33d"
    flipped = (
        bundle[:at] + bytes([byte ^ bit]) + bundle[at + 1 :] for at, byte in enumerate(bundle) for bit in (1, 8, 128)
    )
    cut = (bundle[:at] + bundle[at + 1 :] for at in range(len(bundle)))
    assert all(changes_in(changed, digest) for changed in (*flipped, *cut, bundle + b"\0", b"\0" + bundle, b""))


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"ledger.json": b"{}"}, "ledger.json was changed"),
        ({"graph.json": None}, "graph.json was removed"),
        ({"more.txt": b""}, "more.txt was added"),
        ({"manifest.json": None}, "manifest.json is missing"),
        ({"manifest.json": b"{}"}, "manifest.json does not have this digest"),
        ({}, "the archive around them was changed"),
    ],
)
def test_verify_says_what_changed(change, says):
    bundle, packed = Bundle("contracts"), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (bundle.members | change).items():
            if content is not None:
                archive.writestr(name, content)
    bundle.path.write_bytes(packed.getvalue())
    done = lakepact("evidence", "verify", bundle.path, bundle.digest, "--format", "json")
    (found,) = valid("evidence", done.json)["changes"]
    assert (done.exit_code, done.json["intact"]) == (1, False)
    assert says in found
