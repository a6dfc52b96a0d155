"""The watch in `check`, `gate` and `backtest`, on files."""

import json

import pytest

from tests.support.commands import lakepact
from tests.support.contracts import contract_text
from tests.support.engines import write_parquet
from tests.support.schemas import valid
from tests.watch.tables import SALE, changed, day, declared, sales, watching

SALES = sales()
SHORT = f"FROM ({SALES}) WHERE d <> 45 OR n % 3 = 0"


class Desk:
    def __init__(self, folder):
        self.folder = folder

    def run(self, command, table, closed, *options, of=None, name="t.parquet"):
        """As of the morning after day number `closed`."""
        (self.folder / "c.yaml").write_text(contract_text(of or watching()))
        data = write_parquet(self.folder / name, declared(table)) if table else self.folder / name
        return lakepact(command, self.folder / "c.yaml", data, "--as-of", f"{day(closed + 1)}T06:00:00Z", *options)

    def watch(self, *arguments, command="check", **options):
        done = self.run(command, *arguments, "--format", "json", **options)
        (clause,) = [clause for clause in valid(command, done.json)["clauses"] if clause["id"] == "t:watch"]
        return clause | {"exit_code": done.exit_code}

    def gate(self, table, closed, **options):
        of = watching({"newNormalAfter": 2}, severity="fail")
        return self.watch(table, closed, "--into", self.folder / "out", command="gate", of=of, **options)

    @property
    def stored_text(self):
        return "".join(path.read_text() for path in self.folder.rglob("*.json"))


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setenv("LAKEPACT_CACHE_DIR", str(tmp_path / "cache"))
    return Desk(tmp_path)


def one_day(number):
    return f"FROM ({sales(number + 1, rows='300')}) WHERE d = {number}"


def test_the_first_run_learns_and_a_finding_warns_for_a_week(desk):
    clause = desk.watch(SHORT, 45)
    assert (clause["state"], clause["observed"], clause["exit_code"]) == ("warn", 1, 0)
    (finding,) = clause["findings"]
    assert (finding["period"], finding["column"], finding["metric"]) == (day(45), None, "rows")
    assert clause["reason"] == finding["message"]
    assert clause["periods"] == [{"period": day(45), "observed": 1, "rows": finding["observed"]}]
    assert [desk.watch(None, closed)["state"] for closed in (44, 51, 52)] == ["pass", "warn", "pass"]
    assert desk.watch(None, 45, of=watching(severity="fail"))["exit_code"] == 1


def test_it_says_how_much_history_is_missing(desk):
    clause = desk.watch(SALES, 9)
    assert (clause["state"], clause["exit_code"]) == ("not_enforced", 0)
    assert clause["reason"] == "the watch is still learning, and needs 5 more closed days"
    assert [desk.watch(None, closed)["state"] for closed in (13, 14)] == ["not_enforced", "pass"]


def test_a_period_is_judged_only_once_it_has_settled(desk):
    assert desk.watch(SHORT, 45, of=watching(settleHours=7))["state"] == "pass"
    assert desk.watch(None, 45, of=watching(settleHours=6))["state"] == "warn"


def test_a_late_or_rewritten_period_is_judged_again(desk):
    assert desk.watch(f"FROM ({SALES}) WHERE d < 50", 50)["reason"].startswith(f"{day(50)} has no rows")
    assert desk.watch(SALES, 50)["state"] == "pass"
    backfilled = desk.watch(changed(SALES, "d = 25", amount="amount * 100"), 51)
    assert [(finding["period"], finding["column"]) for finding in backfilled["findings"]] == [(day(25), "amount")]
    assert [desk.watch(None, closed)["state"] for closed in (57, 58)] == ["warn", "pass"]


def test_a_table_that_has_stopped_stays_flagged(desk):
    assert desk.watch(SALES, 3000)["reason"].startswith(f"{day(3000)} has no rows")


def test_the_clause_passes_once_a_change_is_the_new_normal(desk):
    clause = desk.watch(changed(SALES, "d >= 40", amount="amount * 100"), 47)
    assert clause["state"] == "pass"
    assert clause["reason"].endswith(f"typical size of amount since {day(40)} has lasted, and is the new normal")


def test_a_table_with_no_period_is_judged_against_its_earlier_runs(desk):
    of = watching({"newNormalAfter": 2}, period=None)
    states = [desk.watch(one_day(at), at, of=of, name=f"{at}.parquet")["state"] for at in range(9)]
    assert states == ["not_enforced"] * 7 + ["pass"] * 2
    bad = changed(one_day(9), "true", amount="amount / 100")
    for _ in range(3):  # running it again is no proof that the change lasts
        assert desk.watch(bad, 9, of=of)["reason"].startswith("this run has a typical amount of 0.")
    assert desk.watch(one_day(10), 10, of=of)["state"] == "pass"

    (history,) = (desk.folder / "cache" / "watch").glob("*.json")
    assert len(valid("watch-history", json.loads(history.read_text()))["loads"]) == 11
    history.write_text("{")
    damaged = desk.watch(one_day(11), 11, of=of)
    assert (damaged["state"], str(history) in damaged["reason"]) == ("unverified", True)


def test_the_gate_judges_a_delivery_against_earlier_releases(desk):
    assert {desk.gate(one_day(at), at, name=f"{at}.parquet")["exit_code"] for at in range(8)} == {0}
    latest = (desk.folder / "out" / "latest.json").read_text()
    assert desk.gate(None, 7, name="7.parquet")["state"] == "pass"  # a retry

    again = desk.gate(one_day(7), 8, name="8.parquet")
    assert (again["exit_code"], again["reason"]) == (
        1,
        f"this delivery has the same rows as the delivery of {day(8)}T06:00:00Z",
    )
    for _ in range(3):  # retries are no proof that the change lasts
        short = desk.gate(f"{one_day(9)} AND n < 50", 9, name="9.parquet")
        assert (short["exit_code"], short["reason"][:45]) == (1, "this delivery has 50 rows; earlier deliveries")
    assert json.loads((desk.folder / "out" / "latest.json").read_text())["release_id"] in latest
    assert desk.gate(one_day(9), 9, name="9.parquet")["state"] == "pass"


def test_a_sensitive_column_has_counts_and_shares_only(desk):
    public = watching(period=None)
    secret = [
        {**column, "classification": "restricted"} if column["name"] in ("shop", "amount") else column
        for column in SALE
    ]
    desk.watch(one_day(0), 0, of=public)
    assert "narvik" in desk.stored_text
    desk.watch(one_day(1), 1, of=watching(period=None, properties=secret))
    assert "narvik" not in desk.stored_text

    table = changed(changed(SALES, "d = 44", shop="'narvik'", amount="amount * 10.01"), "d = 45", amount="NULL")
    done = desk.run(
        "backtest", table, 59, "--format", "json", "--out", desk.folder / "site", of=watching(properties=secret)
    )
    assert [(f["period"], f["metric"]) for p in done.json["periods"] for f in p["findings"]] == [(day(45), "nulls")]
    assert "narvik" not in desk.stored_text + done.output
    (found,) = json.loads((desk.folder / "site" / "data" / "backtest.json").read_text())["objects"]
    assert {chart["unit"] for chart in found["charts"]["figures"] if chart["column"] in ("shop", "amount")} == {
        "percent"
    }
    for watch in ({"aggregates": ["max(amount)"]}, {"segments": ["shop"]}):
        clause = desk.watch(None, 59, of=watching(watch, secret))
        assert (clause["state"], "sensitive" in clause["reason"]) == ("unverified", True)


@pytest.mark.parametrize(
    ("watch", "words"),
    [
        ("yes please", "must be true, false or a map"),
        ({"colums": ["shop"]}, "did you mean 'columns'?"),
        ({"sensitivity": 3}, "must be low, medium or high"),
        ({"newNormalAfter": 0.5}, "from 1 to 1,000"),
        ({"segments": [{"a": 1}]}, "must be a list"),
    ],
)
def test_a_mistake_in_the_setting_is_refused(desk, watch, words):
    done = desk.run("check", one_day(0), 0, of=watching(watch))
    assert (done.exit_code, words in done.output) == (2, True), done.output


@pytest.mark.parametrize(
    ("watch", "words"),
    [
        ({"columns": ["amont"]}, "did you mean 'amount'?"),
        ({"aggregates": ["amount"]}, "must be one value"),
        ({"aggregates": ["sum(amount); DROP TABLE t"]}, "cannot be used"),
        ({"aggregates": ["max(shop)"]}, "is not a number"),
        ({"segments": ["id"]}, "too many"),
    ],
)
def test_a_watch_that_cannot_run_is_unverified(desk, watch, words):
    clause = desk.watch(sales(20), 19, of=watching(watch))
    assert (clause["state"], words in clause["reason"]) == ("unverified", True), clause["reason"]


def test_a_folder_is_read_only_where_it_has_changed(desk, monkeypatch):
    monkeypatch.setattr("lakepact.sources.files.source.LARGE_BYTES", 0)
    whole = write_parquet(desk.folder / "whole.parquet", changed(sales(17), "d = 16", shop="'molde'"))

    def load(days):
        for number in days:
            write_parquet(desk.folder / "t" / f"{number:02}.parquet", declared(f"FROM '{whole}' WHERE d = {number}"))

    load(range(16))
    assert desk.watch(None, 15, name="t")["state"] == "pass"
    load([16])
    daily = desk.run("check", None, 16, "--format", "json", name="t").json
    assert daily["suites"][0]["partitions"] == {"total": 17, "read": 1}
    (clause,) = [clause for clause in daily["clauses"] if clause["id"] == "t:watch"]
    assert clause["findings"] == desk.watch(None, 16, "--full", name="t")["findings"] != []


def test_one_runs_where_is_not_taken_for_missing_loads(desk):
    assert desk.watch(SALES, 59, "--where", f"day < DATE '{day(30)}'")["state"] == "not_enforced"


def test_backtest_needs_no_watch_and_prints_a_short_summary(desk):
    done = desk.run("backtest", f"FROM ({SHORT}) WHERE d NOT IN (50, 51, 52)", 59, of=watching(None))
    short, gap, total, _ = done.stdout.splitlines()
    assert (done.exit_code, short[:15], gap) == (0, f"{day(45)} has ", f"{day(50)} to {day(52)} have no rows")
    assert total == f"t: the watch would have flagged 4 of 46 days (8.7%), from {day(14)} to {day(59)}"
    periods = valid("backtest", desk.run("backtest", None, 59, "--format", "json").json)["periods"]
    assert [period["period"] for period in periods] == [*map(day, range(60))]

    refused = desk.run("backtest", None, 59, of=watching(period=None))
    assert (refused.exit_code, "lakepact.period" in refused.output) == (2, True)
    assert desk.run("backtest", None, 59, name="absent.parquet").exit_code == 3


def test_check_out_publishes_the_charts(desk):
    desk.run("check", SHORT, 45, "--out", desk.folder / "site")
    compliance = valid("compliance", json.loads((desk.folder / "site/data/contracts/local/case.json").read_text()))
    charts = compliance["suites"][0]["watch"]
    rows = charts["figures"][0]
    assert (rows["label"], [charts["periods"][at] for at in rows["flagged"]]) == ("rows", [day(45)])
    assert rows["observed"][45] < rows["low"][45] < rows["high"][45]
