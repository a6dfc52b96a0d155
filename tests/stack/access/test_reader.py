import gzip

import pytest
from werkzeug.test import Client

from lakepact.documents.document import read_document
from lakepact.local.site import HEADERS, site_application, write_site
from lakepact.monitoring.visibility import ADMIN
from lakepact.stack.reader import all_files
from tests.stack.access.hosting import ADMINS, claims_of, dashboard_template, security_headers, sign_in_address
from tests.support.schemas import valid

LEDGER, EXPORT = "contracts/shop/ledger.json", "exports/shop/ledger.yaml"
LISTINGS = {"index.json", "graph.json"}
SCHEMAS = {"index.json": "index", "graph.json": "graph", "contracts": "compliance", "history": "history"}


@pytest.fixture(scope="module")
def paths(company):
    return [path for path, _ in all_files(company.stores.published, ADMIN)]


@pytest.fixture(scope="module")
def seen_by(reader, paths):
    def seen(*groups):
        replies = {path: reader.ask(path, claims_of(*groups)) for path in paths}
        assert {reply.status_code for reply in replies.values()} <= {200, 404}
        found = {path: reply for path, reply in replies.items() if reply.status_code == 200}
        for path, reply in found.items():
            assert reply.headers["Cache-Control"] == "no-store"
            if schema := SCHEMAS.get(path.partition("/")[0]):
                valid(schema, reply.json)
        return found

    return seen


def ids(listing, key="contracts"):
    return [entry["id"] for entry in listing.json[key]]


def test_an_admin_sees_everything(seen_by, paths):
    seen = seen_by(ADMINS)
    assert list(seen) == paths
    assert ids(seen["index.json"]) == ["secret-staff", "bare", "ledger"]
    # So that the tests below have something to miss.
    ledger = seen[LEDGER].json
    for part in ("suites", "former_suites", "clauses", "deliveries", "incidents", "versions"):
        assert "secret" in str(ledger[part]), part


def test_no_token_gets_nothing(reader, paths):
    assert {reader.ask(path, None).status_code for path in paths} == {401}


@pytest.mark.parametrize("groups", [[], ["Shop"], ["sho", "shop/ledger", f"x,{ADMINS}"]])
def test_someone_of_no_team_gets_empty_lists(seen_by, groups):
    seen = seen_by(*groups)
    assert seen.keys() == LISTINGS
    assert seen["index.json"].json == {"format_version": 1, "contracts": [], "refusals": [], "incidents": []}
    assert seen["graph.json"].json == {"format_version": 1, "nodes": [], "edges": []}


def test_one_team_gets_nothing_of_anothers(seen_by):
    shop, hr = seen_by("shop"), seen_by("hr")
    assert {path.split("/")[1] for path in shop.keys() - LISTINGS} == {"shop"}
    assert {path.split("/")[1] for path in hr.keys() - LISTINGS} == {"hr"}
    assert not any(name in reply.text for reply in shop.values() for name in ("secret-staff", "secret-product"))
    assert not any("shop" in reply.text for reply in hr.values())
    assert ids(shop["index.json"]) == ["ledger"]  # and not the contract with no suite
    assert "contracts/shop/bare.json" not in shop
    assert [refusal["key"] for refusal in shop["index.json"].json["refusals"]] == ["contracts/shop/secret-mistake.yaml"]
    # Its own product names the contract, so it has the id already.
    assert [node["id"] for node in hr["graph.json"].json["nodes"] if node.get("hidden")] == ["ledger"]


def test_hidden_suites_are_counted_and_never_named(seen_by):
    seen = seen_by("finance")
    assert seen.keys() == {*LISTINGS, LEDGER, EXPORT, "history/shop/ledger/orders.json"}
    for path, reply in seen.items():
        assert "secret" not in reply.text.lower(), path
    ledger, (entry,) = seen[LEDGER].json, seen["index.json"].json["contracts"]
    assert ledger["hidden_suites"] == entry["hidden_suites"] == 1
    assert ledger["counts"] == entry["counts"]
    assert seen[EXPORT].text.startswith("# Not the whole contract: it leaves out 1 object")


def test_what_is_shared_is_still_of_use(seen_by):
    seen, whole = seen_by("finance"), {clause["id"]: clause for clause in seen_by("shop")[LEDGER].json["clauses"]}
    ledger = seen[LEDGER].json
    clauses = {clause["id"]: clause for clause in ledger["clauses"]}
    assert clauses["orders.id:required"] == whole["orders.id:required"]
    assert [clauses[clause_id]["state"] for clause_id in ("orders.buyer:foreignKey", "orders:sql")] == ["fail", "fail"]
    assert [delivery["object"] for delivery in ledger["deliveries"]] == ["orders"]
    assert "orders.id:required" in [incident["clause"] for incident in ledger["incidents"]]
    for viewer, can_respond in {"finance": False, "shop": True}.items():
        assert {part["can_respond"] for part in seen_by(viewer)[LEDGER].json["table_incidents"]} == {can_respond}
    assert "orders.id:required" in [change["subject"] for change in ledger["versions"][-1]["diff"]["changes"]]
    export = read_document(seen[EXPORT].data, "ledger.yaml")
    assert export.is_valid, export.diagnostics
    (orders,) = export.root.plain()["schema"]
    assert [prop["name"] for prop in orders["properties"]] == ["id", "buyer"]
    assert [rule["metric"] for rule in orders["quality"]] == ["rowCount"]


def test_a_viewer_of_every_suite_sees_no_former_one(seen_by):
    seen = seen_by("audit")
    assert seen[LEDGER].json["hidden_suites"] == 0
    assert "secret_people" in seen[EXPORT].text
    assert not any(name in reply.text for reply in seen.values() for name in ("secret_former", "secret-mistake"))


@pytest.mark.parametrize(
    "path",
    [
        "contracts/hr/../shop/ledger.json",
        "contracts/hr/%2e%2e/shop/ledger.json",
        "history/hr/secret-staff/../../shop/ledger/orders.json",
        "contracts//shop/ledger.json",
        "/contracts/shop/ledger.json",
        "contracts/shop/ledger.json\n",
        "exports/shop/ledger.json",
        "exports/hr/secret-staff.json",
        "contracts/shop/missing.json",
        "../runs/shop/ledger/orders/",
        "contracts/",
        "",
        f"contracts/hr/{'a' * 2000}.json",
    ],
)
def test_any_other_path_gets_the_same_answer_as_a_hidden_file(reader, path):
    reply, hidden = (reader.ask(href, claims_of("hr")) for href in (path, LEDGER))
    assert (reply.status_code, reply.text) == (404, hidden.text)


def test_a_reply_is_compressed_and_one_that_lambda_cannot_send_is_explained(reader, monkeypatch):
    admin = claims_of(ADMINS)
    plain, packed = reader.ask(LEDGER, admin), reader.ask(LEDGER, admin, **{"accept-encoding": "gzip, br"})
    assert gzip.decompress(packed.data) == plain.data
    monkeypatch.setitem(reader.handler.__wrapped__.__globals__, "LONGEST_BODY", len(plain.data))
    assert reader.ask(LEDGER, admin, **{"accept-encoding": "gzip"}).status_code == 200
    assert "too large" in reader.ask(LEDGER, admin).json["message"]


def test_the_local_site_is_what_an_admin_is_served(company, seen_by, tmp_path):
    write_site(company.stores.published, tmp_path)
    local, template = Client(site_application(company.stores.published)), dashboard_template(company.template)
    for path, reply in seen_by(ADMINS).items():
        assert reply.data == (tmp_path / "data" / path).read_bytes() == local.get(f"/data/{path}").data
    deployed = {
        key: value.replace(f" {sign_in_address(template)}", "") for key, value in security_headers(template).items()
    }
    assert deployed == HEADERS
    assert dict(local.get("/").headers).items() >= HEADERS.items()
    assert HEADERS["Content-Security-Policy"].removesuffix("; frame-ancestors 'none'") in local.get("/").text
