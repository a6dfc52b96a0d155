"""`lakepact impact` on a folder."""

import json

import pytest

from tests.support.commands import lakepact
from tests.support.documents import contract, product, write
from tests.support.schemas import valid


@pytest.fixture
def folder(tmp_path):
    keyed = contract("refunds", {"name": "id", "relationships": [{"to": "../shop/orders.yaml#schema/t/properties/id"}]})
    write(tmp_path / "contracts/shop/orders.yaml", contract("orders"))
    write(tmp_path / "contracts/shop/checkout.json", product("checkout", [], ["orders"]))
    write(tmp_path / "contracts/bi/refunds.json", keyed)
    write(tmp_path / "contracts/bi/revenue.json", product("revenue", ["refunds"], ["daily"], team={"name": "BI"}))
    write(tmp_path / "contracts/bi/deployment.yaml", {"apiVersion": "apps/v1", "kind": "Deployment"})
    write(tmp_path / "lake/shop/t/rows.json", product("not-a-document", ["orders"]))
    return tmp_path


def impact(*arguments, exit_code=0):
    done = lakepact("impact", *arguments, "--format", "json")
    assert done.exit_code == exit_code, done.output
    return valid("impact", done.json)


def test_it_follows_relationships_and_ports(folder):
    assert lakepact("impact", "orders", folder).stdout.splitlines() == [
        "  1  contract  refunds  has keys into orders, team bi",
        "  2  product   revenue  reads refunds, team bi, owner BI  unresolved ports to daily",
        "  2  contract  daily    made by revenue  unresolved: no such contract is known",
        "orders: 1 product and 2 contracts downstream",
    ]
    assert impact(folder / "contracts/shop/orders.yaml", folder) == impact("orders", folder)


def test_a_port_resolves_when_its_contract_arrives(folder):
    assert impact("daily", folder)["contract"] == {"id": "daily", "resolved": False}
    (folder / "contracts/bi/daily.json").write_text(json.dumps(contract("daily")), encoding="utf-16")
    assert [(node["resolved"], node["unresolved"]) for node in impact("refunds", folder)["downstream"]] == [
        (True, [])
    ] * 2


def test_the_highest_version_of_a_product_counts(folder):
    for version, source in [("1.9.0", "refunds"), ("1.10.0", "daily"), ("1.10.0-rc1", "refunds")]:
        write(folder / f"{version}.json", product("finance", [source], version=version))
    found = impact("daily", folder)
    assert [(node["id"], node["version"]) for node in found["downstream"]] == [("finance", "1.10.0")]
    assert len(found["left_out"]) == 2


def test_a_refused_product_that_may_be_downstream_leaves_the_answer_unverified(folder):
    (folder / "broken.yaml").write_text("kind: DataProduct\ninputPorts: [{contractId: refunds\n")
    assert not impact("orders", folder, exit_code=3)["complete"]
    assert [file["source"] for file in impact("daily", folder)["left_out"]] == [str(folder / "broken.yaml")]


@pytest.mark.parametrize(
    ("name", "place", "says"),
    [
        ("order", "", "did you mean 'orders'?"),
        ("revenue", "", "is a product; name the contract of one of its output ports: daily"),
        ("orders", "contract", "did you mean 'contracts'?"),
    ],
)
def test_a_mistake_is_refused(folder, name, place, says):
    done = lakepact("impact", name, folder / place)
    assert done.exit_code == 2
    assert says in done.output
