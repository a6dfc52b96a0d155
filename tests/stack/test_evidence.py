"""Impact and evidence bundles from a stack."""

import json

from tests.evidence.bundles import Bundle
from tests.stack.shop import FILE, REQUIRED
from tests.support.commands import lakepact
from tests.support.contracts import settings
from tests.support.documents import product


def test_a_bundle_holds_what_the_stack_holds(stack, shop, on_stack, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (warning,) = stack.send("contracts/bi/p.json", json.dumps(product("revenue", ["case"])))["diagnostics"]
    assert "unresolved" in warning["message"]
    assert on_stack("impact", "case").stdout.endswith("case (unresolved): 1 product and 0 contracts downstream\n")

    text = shop.contract(REQUIRED, customProperties=settings(profile=True))
    stack.send(FILE, text)
    overrides = {
        "kind": "Suite",
        "id": "lenient",
        "contract": "case",
        "clauses": {"t.id:required": {"severity": "warn"}},
    }
    stack.send("contracts/sales/lenient.json", json.dumps(overrides))
    bundle = Bundle(run=on_stack)
    ours = {clause["id"]: (clause["state"], clause["assurance"]) for clause in bundle.entries["case"]["clauses"]}
    assert ours == {key: (clause["state"], clause["assurance"]) for key, clause in stack.clauses("case").items()}
    assert ours["t.id:required"] == ("warn", "verified")
    assert bundle.members[bundle.entries["case"]["document"]].decode() == text
    assert bundle.entries.keys() == {"case", "lenient", "revenue"}
    assert {result["kind"] for result in bundle.json["results"]["results"]} == {"run", "profile"}
    assert lakepact("evidence", "verify", bundle.path, bundle.digest).exit_code == 0

    of_one_team = Bundle("--team", "bi", run=on_stack)
    assert of_one_team.entries.keys() == {"revenue"}
    assert of_one_team.json["artifacts"]["artifacts"][0]["diagnostics"] == []
    assert [node.get("hidden") for node in of_one_team.json["graph"]["nodes"]] == [True, None]
    assert "has no contract or product of the team nobody" in on_stack("evidence", "--team", "nobody").output
