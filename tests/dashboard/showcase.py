"""The example's contracts among others, with something in every view: python -m tests.dashboard.showcase FOLDER."""

import copy
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

import yaml

from lakepact.local.example import write_example
from lakepact.monitoring.incident_records import ReachedProduct
from tests.dashboard.bad_load import add_bad_load
from tests.dashboard.sites import Site, delivery, incident, versions
from tests.support.documents import product

DAYS = 90
SUPPORT = [{"channel": "#checkout-data", "url": "https://chat.example.com/checkout-data"}]
TUNING = {
    "kind": "Suite",
    "id": "orders-tuning",
    "contract": "orders",
    "clauses": {
        "orders.carrier:mostly_known": {"mustBeLessThan": 11, "unit": "percent"},
        "orders.amount:minimum": {"disabled": True, "reason": "refunds are negative"},
    },
}
OTHERS = [
    ("finance", "revenue", "Daily revenue", {}),
    ("finance", "invoices", "Invoices", {}),
    ("finance", "forecast", "Demand forecast", {}),
    ("logistics", "shipments", "Shipments", {}),
    ("logistics", "carriers", "Carrier rates", {"age": timedelta(days=3)}),
    ("growth", "segments", "Customer segments", {"running": ["items"]}),
    ("growth", "campaigns", "Campaign results", {}),
]


def write_showcase(folder, scratch, days=DAYS):
    write_example(scratch)
    site, stock = Site(folder), scratch / "lake/shop/stock"
    data = {path.name: path for path in scratch.glob("lake/*/*")}

    def example(name, /, **more):
        return yaml.safe_load(next(scratch.glob(f"contracts/*/{name}.odcs.yaml")).read_text()) | more

    site.add(site.compile(example("customers", domain="sales", tags=["gold"])), "shop", data, days=days)
    _add_orders(site, example("orders", domain="sales", tags=["gold", "daily"]), data, days)
    wells = example("oil-production", domain="energy", team=_owned_by("Regulatory reporting"))
    site.add(site.compile(wells), "production", data, days=days, well_until=1)
    counted = site.compile(example("stock", domain="supply", team=_owned_by("Warehouse")))
    held = delivery(counted, "stock", "count.csv", hours=5, findings=[("stock.on_hand:required", "1 row has none")])
    site.add(counted, "shop", data, days=days, well_until=9, deliveries=[held])
    columns = [*example("stock")["schema"][0]["properties"], {"name": "counted_on", "logicalType": "date"}]
    for number, (team, name, title, inputs) in enumerate(OTHERS):
        schema = [{"name": "items", "properties": columns}]
        content = example("stock", id=name, name=title, schema=schema, team=_owned_by(f"{team.title()} data"))
        site.add(site.compile(content), team, {"items": stock}, days=days - number * days // 12, **inputs)
    add_bad_load(site, scratch)
    site.add_products(
        ("shop", _product("Checkout", [], ["orders", "customers"], support=SUPPORT)),
        ("finance", _product("Revenue reporting", ["orders", "exchange-rates"], ["revenue"])),
        ("growth", _product("Audiences", ["customers"], ["segments"])),
    )
    site.refuse("contracts/growth/clicks.odcs.yaml", "kind: DataContract\napiVersion: v2.2.2\n")
    return site


def _owned_by(name):
    return {"members": [{"username": name, "role": "owner"}]}


def _product(name, inputs, outputs, **more):
    return product(name.lower().replace(" ", "-"), inputs, outputs) | {"name": name, **more}


def _add_orders(site, content, data, days):
    purpose = {"purpose": "One row for each order placed in the shop, from payment to return."}
    content |= {"support": SUPPORT, "description": purpose, "team": _owned_by("Checkout")}
    orders = site.compile(content, TUNING)
    incidents = [
        incident("orders", "orders:primaryKey", "1 of 10,000 rows has the same order_id as an earlier one", opened=3),
        incident("orders", "sla:fresh", "the newest ordered_at is 9 hours old", opened=20, closed=19, muted="snoozed"),
    ]
    deliveries = [delivery(orders, "orders", "backfill.csv", hours=30)]
    before = copy.deepcopy(content) | {"version": "1.1.0", "slaProperties": []}
    before["schema"][0]["properties"].append({"name": "coupon", "logicalType": "string"})
    inputs = {"incidents": incidents, "deliveries": deliveries, "versions": versions(site, before, content)}
    inputs["incident"] = {"products": [ReachedProduct(id="checkout", name="Checkout", team="shop")]}
    site.add(orders, "shop", data, days=days, well_until=3, profiled=True, **inputs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        write_showcase(Path(sys.argv[1]), Path(name))
