import json

import pytest
from playwright.sync_api import expect

from lakepact.local.serving import serving
from lakepact.local.site import site_application
from lakepact.stack import delivery
from tests.stack.shop import FILE
from tests.support.schemas import ROOT, valid

FOLDER = "deliveries/sales/case/t"
RULE = {"type": "custom", "engine": "lakepact", "implementation": {"predicate": "id > 0", "action": "quarantine"}}


@pytest.fixture
def deliver(stack, shop):
    shop.fill("SELECT 1 AS id")
    stack.send(
        FILE,
        shop.contract({"properties": [{"name": "id", "logicalType": "integer"}], "quality": [RULE]}),
    )
    return stack.send


@pytest.fixture
def events(stack):
    """What a load that listens on EventBridge would get."""
    return stack.on_bus("Delivery").news


def test_a_good_delivery_is_released_and_announced_once(stack, deliver, events):
    receipt = deliver(f"{FOLDER}/may 1.csv", "id\n1\n-2\n")
    release, bucket = receipt["release"], stack.stores.releases
    assert release["rows"] == {"in": 2, "released": 1, "quarantined": 1}
    assert sorted(bucket.keys("")) == sorted(
        [
            f"quarantine/sales/case/t/{release['id']}/rows.parquet",
            f"releases/sales/case/t/{release['id']}/data.parquet",
            f"releases/sales/case/t/{release['id']}/manifest.json",
            "releases/sales/case/t/latest.json",
        ]
    )
    latest = valid("latest", bucket.read_json("releases/sales/case/t/latest.json"))
    assert (
        valid("manifest", bucket.read_json(f"releases/sales/case/t/{latest['path']}manifest.json"))["rows"]
        == release["rows"]
    )

    again = {"detail": {"object": {"key": receipt["upload"]["key"], "version-id": receipt["upload"]["version_id"]}}}
    stack.hand_to("Gate", json.dumps(again))
    stack.finish()
    assert [(event["detail-type"], event["detail"]) for event in events()] == [("Delivery Released", receipt)]
    assert deliver(f"{FOLDER}/the same.csv", "id\n1\n-2\n")["release"]["id"] == release["id"]


def test_a_delivery_that_would_lose_most_of_its_rows_is_blocked(stack, deliver):
    receipt = deliver(f"{FOLDER}/may.csv", "id\n1\n-2\n-3\n")
    assert (receipt["state"], receipt["release"], [*stack.stores.releases.keys("releases/")]) == ("fail", None, [])
    assert "2 of 3 rows would be quarantined" in receipt["findings"][0]["reason"]


def test_a_bad_delivery_is_held_and_shows_on_the_dashboard(stack, deliver, events, page):
    deliver(f"{FOLDER}/april.csv", "id\n1\n")
    latest = stack.stores.releases.read("releases/sales/case/t/latest.json")
    receipt = deliver(f"{FOLDER}/may.csv", "id\n1\ntwo\n")
    held = receipt["location"].split("/", 3)[3]
    assert (receipt["state"], held.startswith("quarantine/sales/case/t/blocked/")) == ("fail", True)
    assert stack.stores.releases.read(f"{held}delivery") == b"id\n1\ntwo\n"
    assert valid("gate", stack.stores.releases.read_json(f"{held}report.json"))["state"] == "fail"
    assert stack.stores.releases.read("releases/sales/case/t/latest.json") == latest
    assert [event["detail-type"] for event in events()] == ["Delivery Released", "Delivery Blocked"]
    assert stack.compliance("case")["blocked_deliveries"] == 1
    with serving(site_application(stack.stores.published)) as address:
        page.goto(address)
        expect(page.get_by_role("heading", level=1)).to_have_text("1 of 1 contract is broken")
        page.get_by_role("link", name="case").first.click()
        expect(page.get_by_role("table", name="Deliveries").locator("tbody tr").first).to_contain_text("(line 3)")
        page.screenshot(path=ROOT / "build" / "screenshots" / "deliveries.png", full_page=True)


def test_a_blocked_delivery_follows_its_object_through_a_rename(stack, shop):
    def upload(name, version):
        of = {"id": "o", "name": name, "physicalName": "t", "properties": [{"name": "id", "logicalType": "integer"}]}
        stack.send(FILE, shop.contract(None, schema=[of], version=version))

    def shown():
        found = stack.compliance("case")
        return found["blocked_deliveries"], [delivery["object"] for delivery in found["deliveries"]]

    upload("t", "1.0.0")
    stack.send(f"{FOLDER}/1.csv", "id\nx\n")
    upload("u", "2.0.0")
    assert shown() == (1, ["u"])
    stack.send("deliveries/sales/case/u/2.csv", "id\n1\n")
    assert shown() == (0, ["u", "u"])


def test_an_event_that_comes_late_does_not_move_latest_back(stack, deliver):
    for text in (b"id\n1\n", b"id\n1\n2\n"):
        stack.upload(f"{FOLDER}/daily.csv", text)
    for event in reversed(stack.intercept("Gate")):
        stack.hand_to("Gate", event)
        stack.finish()
    newest, oldest = (delivery["release"] for delivery in stack.compliance("case")["deliveries"])
    assert (newest["rows"]["in"], oldest["is_latest"]) == (2, False)
    assert stack.stores.releases.read_json("releases/sales/case/t/latest.json")["release_id"] == newest["id"]


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        ("deliveries/sales/case/loose.csv", "deliveries/<team>/<contract>/<object>/"),
        ("deliveries/web/case/t/a.csv", "the team web has no contract 'case'"),
        ("deliveries/sales/case/tt/a.csv", "no object 'tt'"),
        (f"{FOLDER}/large.csv", "stage it as a table"),
    ],
)
def test_a_delivery_that_cannot_be_gated_is_refused(stack, deliver, monkeypatch, key, cause):
    monkeypatch.setattr(delivery, "MAX_BYTES", 4)
    assert cause in deliver(key, "id\n1\n")["diagnostics"][0]["message"]
    assert [refusal["key"] for refusal in stack.index()["refusals"]] == [key]
    assert list(stack.stores.releases.keys("")) == []


def test_releases_and_quarantine_are_read_by_separate_permissions(stack):
    policies = dict(stack.template.resources("AWS::IAM::ManagedPolicy"))
    for name, prefix in {"ReadReleases": "releases/*", "ReadQuarantine": "quarantine/*"}.items():
        reading, listing = policies[name]["PolicyDocument"]["Statement"]
        assert reading["Resource"] == f"arn:aws:s3:::{stack.stores.releases.name}/{prefix}"
        assert listing["Condition"] == {"StringLike": {"s3:prefix": prefix}}
