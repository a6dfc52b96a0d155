"""Teams on call for a stack whose runs find what a test says. They read no table, so a long story is quick."""

import json
from datetime import timedelta

from msgspec.structs import replace

from lakepact.results.breakdowns import BrokenFile, BrokenPeriod, Segment
from lakepact.results.runs import Snapshot, SuiteRun
from lakepact.results.verdicts import before_any_run
from lakepact.results.watch import Band, Finding
from lakepact.stack.messages import RunRequest
from lakepact.stack.ports import Stack
from tests.support.contracts import contract_text, settings

MONDAY, TUESDAY = "2026-06-01", "2026-06-02"
FIVE = {"ops-a": "ops", "ops-b": "ops", "fin-a": "fin", "fin-b": "fin", "ml-a": "ml"}  # each contract's team


def contract(contract_id, table="flights", columns=("carrier", "dest"), own=(), **top):
    """`own` has the object's settings. No schedule fires during a test."""
    properties = [{"name": column, "required": True} if isinstance(column, str) else column for column in columns]
    return contract_text(
        {"physicalName": table, "properties": properties, "customProperties": settings(**dict(own))},
        id=contract_id,
        servers=[{"server": "lake", "type": "athena", "schema": "air"}],
        customProperties=settings(schedule="0 0 29 2 *"),
        **top,
    )


class OnCall:
    def __init__(self, stack, monkeypatch):
        self.stack, self.listener, self._monkeypatch = stack, stack.listen(), monkeypatch
        self._teams, self._broken, self._snapshots, self._responses = {}, {}, {}, 0
        self.expected = None  # the periods that the latest run was told were real events
        monkeypatch.setattr("lakepact.stack.run.run_suite", self._run)

    def add(self, teams, **options):
        for contract_id, team in teams.items():
            self._teams[contract_id] = team
            self.stack.upload(f"contracts/{team}/{contract_id}.yaml", contract(contract_id, **options).encode())
        self.stack.finish()

    def load(self, table="flights", **broken):
        """By column, the days that have nulls from now on. `watch` has the short days, and `missing` the empty ones."""
        self._broken[f"air.{table}"] = broken
        self._snapshots[f"air.{table}"] = self._snapshots.get(f"air.{table}", 0) + 1

    def start(self, *contract_ids):
        now = self.stack.stores.now().isoformat()
        for contract_id in contract_ids or self._teams:
            self.stack.stores.checks.send(RunRequest(self._teams[contract_id], contract_id, "t", now))

    def check(self, *contract_ids):
        """Returns the messages that follow."""
        self.start(*contract_ids)
        self.stack.finish()
        return self.listener.messages()

    def wait(self, minutes):
        """Lets time pass in quarters of an hour, with a sweep in each hour. Returns the messages that follow."""
        for step in [15] * (minutes // 15) + [minutes % 15]:
            hour = self.stack.stores.now().hour
            later = staticmethod(lambda earlier=Stack.now, step=step: earlier() + timedelta(minutes=step))
            self._monkeypatch.setattr(Stack, "now", later)
            self.stack.finish() if self.stack.stores.now().hour == hour else self.stack.sweep()
        return self.listener.messages()

    def respond(self, team, **response):
        self._responses += 1
        return self.stack.send(f"responses/{team}/{self._responses}.json", json.dumps({"by": "on-call", **response}))

    def _run(self, contract, suite, run_context):
        table, self.expected = suite.object.target.label, run_context.expected_periods.get(suite.name)
        listed = [clause for clause in contract.clauses if clause.id in suite.checks]
        clauses = [_result(before_any_run(clause), self._broken.get(table, {})) for clause in listed]
        snapshot = Snapshot("files", f"{table} {self._snapshots.get(table, 0)}")
        return SuiteRun(suite.name, run_context.as_of, clauses, table, "duckdb", snapshot)


def _result(clause, broken):
    """A day of None stands for rows that have no period."""
    column = clause.id.removeprefix("t.").removesuffix(":required")
    rows = dict.fromkeys(broken.get("watch", ()), 9) | dict.fromkeys(broken.get("missing", ()), 0)
    if clause.id == "t:watch" and rows:
        findings = [_short(day, rows[day]) for day in sorted(rows, reverse=True)]
        return replace(clause, state="warn", observed=len(findings), reason=findings[0].message, findings=findings)
    if clause.id == "sla:fresh" and broken.get("missing"):
        return replace(clause, state="fail", observed=30, reason="the newest dt is 30 hours old")
    if not (days := (broken.get(column) or [])[::-1]):
        return replace(clause, state="pass", observed=0)
    return replace(
        clause,
        state="fail",
        observed=10 * len(days),
        reason=f"{10 * len(days)} rows have no {column}",
        periods=[BrokenPeriod(period=day, observed=10, rows=90) for day in days if day],
        period_count=len([*filter(None, days)]),
        files=[BrokenFile(period=day, file=f"dt={day}/0.parquet", offenders=10) for day in days if day],
        segment=Segment(column="origin", value="EWR", observed=10, rows=30),
    )


def _short(day, rows):
    change = {"column": None, "metric": "rows", "observed": rows, "expected": Band(80, 99), "value": None}
    message = f"{day} has {rows} rows; other days have 80 to 99"
    return Finding(**change, segment=None, period=day, message=message, related=[])


def heard(messages, *keys):
    """Each message's team and these attributes, in the order of the teams."""
    return sorted((message["team"], *(message[key] for key in keys or ["event"])) for message in messages)
