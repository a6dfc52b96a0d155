"""Real data, three ways."""

import json
from datetime import UTC, datetime, timedelta

import pytest
import yaml
from playwright.sync_api import expect

from lakepact.local.lake_folder import LakeMirror
from lakepact.local.serving import serving
from lakepact.local.site import site_application
from lakepact.stack.keys import ContractKey
from tests.support.commands import lakepact, lakepact_process
from tests.support.engines import write_parquet
from tests.support.flights import CONTRACT, TABLES
from tests.support.schemas import ROOT, valid
from tests.support.stacks import MotoStack

EXPECTED = yaml.safe_load(CONTRACT.with_name("flights.expected.yaml").read_text())

pytestmark = pytest.mark.slow


def assert_expected(clauses):
    found = {clause["id"]: [clause["state"], clause["observed"]] for clause in clauses}
    assert {key: found[key] for key in EXPECTED} == {
        key: [state, pytest.approx(value)] for key, (state, value) in EXPECTED.items()
    }
    assert {state for key, (state, _) in found.items() if key not in EXPECTED} == {"pass", "metadata"}


def test_check_on_the_csv_files(flights):
    done = lakepact("check", CONTRACT, flights / "lake" / "nyc", "--format", "json")
    assert done.exit_code == 1
    assert_expected(valid("check", done.json)["clauses"])


def test_local_once(flights, tmp_path):
    assert lakepact_process("local", flights, "--once", "--out", tmp_path).exit_code == 0
    (entry,) = valid("index", json.loads((tmp_path / "data" / "index.json").read_text()))["contracts"]
    assert (entry["id"], entry["state"]) == ("nyc-flights", "fail")
    assert_expected(valid("compliance", json.loads((tmp_path / "data" / entry["href"]).read_text()))["clauses"])
    assert (tmp_path / "index.html").is_file()


def test_from_upload_through_a_fired_schedule_and_trino_to_the_dashboard(flights, cloud, athena, page, tmp_path):
    stack = MotoStack(cloud, on_athena=True)
    assert stack.send("contracts/air/flights.yaml", CONTRACT.read_bytes())["accepted"]
    assert stack.stores.registry.current(ContractKey("air", "nyc-flights")).version == "1.0.0"
    assert stack.states() == {"nyc-flights": "unverified"}  # the tables are not there yet

    for table in TABLES:
        query = f"FROM read_csv('{flights}/lake/nyc/{table}/*.csv', nullstr = 'NA', sample_size = -1)"
        LakeMirror().load("nyc", table, write_parquet(tmp_path / f"{table}.parquet", query))
    stack.clock.advance(datetime.now(UTC) + timedelta(days=1))
    stack.finish()

    fired = [run for run in stack.runs() if run["schedule"]]
    assert {(run["name"], run["engine"]) for run in fired} == {(table, "athena") for table in TABLES}
    assert all(run["bytes_scanned"] > 0 for run in fired)
    assert_expected(stack.compliance("nyc-flights")["clauses"])
    with serving(site_application(stack.stores.published)) as address:
        page.goto(address)
        expect(page.get_by_role("heading", level=1)).to_have_text("1 of 1 contract is broken")
        page.get_by_role("link", name="Flights from New York in 2013").first.click()
        failing = {key: count for key, (state, count) in EXPECTED.items() if state == "fail"}
        expect(page.locator('[data-clause] [data-state="fail"]')).to_have_count(len(failing))
        for clause_id, count in failing.items():
            expect(page.locator(f'[data-clause="{clause_id}"] .reason')).to_contain_text(f"{count:,} of ")
        page.screenshot(path=ROOT / "build" / "screenshots" / "flights.png", full_page=True)
