"""`lakepact check --out`."""

import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from lakepact.local.lake_folder import LakeMirror
from lakepact.local.site import write_site
from tests.support.commands import command_line, lakepact
from tests.support.contracts import ATHENA, compiled, contract_text, settings
from tests.support.engines import write_parquet
from tests.support.schemas import valid

REQUIRED = "[{name: id, id: the-key, required: true}, {name: note}]"
GOOD, BAD = "id,note\n1,a\n", "id,note\n1,a\n,b\n"


class Job:
    def __init__(self, folder):
        self.folder, self.site = folder, folder / "site"

    def arguments(self, text, rows, name="contract"):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / f"{name}.yaml").write_text(text)
        (self.folder / f"{name}.csv").write_text(rows)
        return ["check", self.folder / f"{name}.yaml", self.folder / f"{name}.csv", "--out", self.site]

    def check(self, rows, *flags, text=None):
        return lakepact(*self.arguments(text or contract_text(REQUIRED), rows), *flags)

    def read(self, schema, href):
        return valid(schema, json.loads((self.site / "data" / href).read_text()))

    @property
    def entries(self):
        return {contract["id"]: contract for contract in self.read("index", "index.json")["contracts"]}

    @property
    def compliance(self):
        return self.read("compliance", self.entries["case"]["href"])

    def clause(self, clause_id):
        return next(clause for clause in self.compliance["clauses"] if clause["id"] == clause_id)

    def states(self, clause_id):
        return self.read("history", self.compliance["suites"][0]["history"])["clauses"][clause_id]["runs"]["states"]


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


def test_each_run_joins_the_history_and_the_answer_is_unchanged(job):
    assert job.check(GOOD).exit_code == 0
    done = job.check(BAD, "--format", "json")
    assert (done.exit_code, done.json["state"], job.entries["case"]["state"]) == (1, "fail", "fail")
    assert job.states("t.id:required") == "pf"
    assert job.clause("t.id:required")["samples"][0]["line"] == 3
    assert (job.site / "index.html").exists()
    assert len(job.compliance["versions"]) == 1
    assert "t.id:required" in compiled((job.site / "data" / job.compliance["export"]).read_text()).suites[0].checks


def test_files_that_were_checked_are_not_taken_for_a_release(job):
    job.check(GOOD)
    assert job.compliance["suites"][0]["gate_only"] is False


def test_a_result_lasts_for_a_whole_interval_of_its_schedule(job):
    job.check(GOOD)
    assert datetime.fromisoformat(job.entries["case"]["valid_until"]) > datetime.now(UTC) + timedelta(hours=24)


def test_runs_as_of_one_time_keep_their_order_and_an_earlier_one_only_fills_in_history(job):
    for rows in (GOOD, BAD, GOOD, BAD):
        job.check(rows, "--as-of", "2025-03-02")
    job.check(GOOD, "--as-of", "2025-03-01")
    assert (job.states("t.id:required"), job.entries["case"]["state"]) == ("ppfpf", "fail")


def test_a_backfill_with_an_older_version_fills_in_history_and_keeps_todays_failure(job):
    job.check("key\n1\n\n2\n", text=contract_text("[{name: key, id: the-key, required: true}]", version="2.0.0"))
    before = job.compliance
    assert job.check(GOOD, "--as-of", (datetime.now(UTC) - timedelta(days=3)).isoformat()).exit_code == 0
    assert (job.entries["case"]["version"], job.entries["case"]["state"]) == ("2.0.0", "fail")
    assert (job.states("t.key:required"), job.compliance) == ("pf", before)


@pytest.mark.parametrize(("newer", "older", "version"), [(BAD, GOOD, "2.0.0"), (GOOD, BAD, "1.0.0")])
def test_an_older_version_is_a_rollback_unless_it_would_hide_a_failure(job, newer, older, version):
    job.check(newer, text=contract_text(REQUIRED, version="2.0.0"))
    done = job.check(older)
    assert (job.entries["case"]["version"], job.entries["case"]["state"]) == (version, "fail")
    assert ("this run is left out" in done.output) == (version == "2.0.0")


@pytest.mark.parametrize(("folder", "first"), [("contracts/", "sales"), ("", "local")])
def test_two_teams_contracts_with_one_id_are_listed_apart(job, folder, first):
    for team, rows in (("sales", GOOD), ("web", GOOD), ("sales", BAD), ("web", GOOD)):
        text = contract_text(REQUIRED) if folder else contract_text(REQUIRED, team={"name": team})
        lakepact(*job.arguments(text, rows, f"{folder}{team}/orders"))
    listed = job.read("index", "index.json")["contracts"]
    assert {entry["team"]: entry["state"] for entry in listed} == {first: "fail", "web": "pass"}


def test_a_run_dated_in_the_future_cannot_keep_the_site_green(job):
    job.check(GOOD, "--as-of", "2999-01-01")
    job.check(BAD)
    assert (job.states("t.id:required"), job.entries["case"]["state"]) == ("pf", "fail")


def test_a_new_version_shows_its_changes_and_keeps_the_history_of_what_it_renames_or_drops(job):
    job.check(BAD)
    job.check("key\n1\n", text=contract_text("[{name: key, id: the-key, required: true}]", version="2.0.0"))
    assert job.states("t.key:required") == "fp"
    assert (job.clause("t.note:present")["state"], job.states("t.note:present")) == ("disabled", "p-")
    assert job.entries["case"]["state"] == "pass"
    first, second = job.compliance["versions"]
    assert second["diff"]["old"]["fingerprint"] == first["fingerprint"]
    assert {change["kind"] for change in second["diff"]["changes"] if change["impact"] == "breaking"} == {
        "removed",
        "renamed",
    }


def test_history_follows_an_object_that_is_renamed(job):
    for name, rows in (("t", BAD), ("u", GOOD)):
        job.check(
            rows, text=contract_text({"name": name, "id": "one", "properties": [{"name": "id", "required": True}]})
        )
    assert (job.states("u.id:required"), job.compliance["former_suites"]) == ("fp", [])


def test_a_site_from_the_stack_keeps_its_records(job, cloud, stack):
    text = contract_text(REQUIRED, servers=[ATHENA], customProperties=settings(profile=True))
    LakeMirror().load("sales", "t", write_parquet(job.folder / "t.parquet", "SELECT NULL::INT AS id, 'a' AS note"))
    stack.send("contracts/sales/case.yaml", text)
    stack.send("deliveries/sales/case/t/1.csv", BAD)
    write_site(stack.stores.published, job.site)
    before = job.compliance

    def still_open():
        return sorted(incident["kind"] for incident in job.compliance["incidents"] if not incident["closed_at"])

    job.check(BAD, text=text)
    assert still_open() == ["clause", "delivery"]
    job.check(GOOD, text=text)
    assert (still_open(), len(job.compliance["incidents"])) == (["delivery"], 2)
    assert (job.compliance["deliveries"], job.entries["case"]["blocked_deliveries"]) == (before["deliveries"], 1)
    assert job.compliance["suites"][0]["profile"]["latest"] == before["suites"][0]["profile"]["latest"]


@pytest.mark.parametrize(("name", "team"), [("contracts/web/eu/a", "web"), ("contracts/a", "local")])
def test_the_team_is_the_folder_below_contracts(job, name, team):
    lakepact(*job.arguments(contract_text(REQUIRED), GOOD, name))
    assert job.entries["case"]["team"] == team


def test_jobs_may_share_a_site_and_lose_nothing(job):
    names = ["contracts/sales/a", "contracts/sales/again", "b", "c"]
    ids = ["case", "case", "../b", "C c"]
    calls = [job.arguments(contract_text(REQUIRED, id=key), GOOD, name) for key, name in zip(ids, names, strict=True)]
    running = [subprocess.Popen(command_line(*call), stdout=subprocess.DEVNULL) for call in calls]
    assert [process.wait(timeout=120) for process in running] == [0] * 4
    assert {key: entry["team"] for key, entry in job.entries.items()} == {
        "case": "sales",
        "../b": "local",
        "C c": "local",
    }
    assert job.states("t.id:required") == "pp"


@pytest.mark.parametrize("name", ["index.html", "data/index.json", "data"])
def test_a_folder_that_is_not_a_site_is_left_alone(job, name):
    (job.site / name).parent.mkdir(parents=True)
    (job.site / name).write_text("{}")
    done = job.check(GOOD)
    assert done.exit_code == 2
    assert "is not a Lakepact site" in " ".join(done.output.split())
    assert {path: path.read_text() for path in job.site.rglob("*") if path.is_file()} == {job.site / name: "{}"}


def test_a_checkout_that_is_otherwise_empty_will_do(job):
    (job.site / ".git").mkdir(parents=True)
    assert job.check(GOOD).exit_code == 0


@pytest.mark.parametrize(
    ("href", "content"),
    [
        ("index.json", '{"format_version": 1}'),
        ("contracts/local/case.json", '{"format_version": 2, "former_suites": []}'),
        ("history/local/case/t.json", '{"format_ver'),
    ],
)
def test_a_damaged_file_is_named_and_not_written_over(job, href, content):
    job.check(GOOD)
    (job.site / "data" / href).write_text(content)
    done = job.check(GOOD, "--format", "json")
    assert done.exit_code == 2
    assert href in done.json["diagnostics"][0]["message"]
    assert (job.site / "data" / href).read_text() == content


def test_a_file_in_the_way_is_refused(job):
    job.site.write_text("mine")
    assert (job.check(GOOD).exit_code, job.site.read_text()) == (2, "mine")
