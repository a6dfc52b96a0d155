from functools import reduce

import pytest
from msgspec.structs import replace

from lakepact.contracts.compiler import CompileContext, compile_contract
from lakepact.monitoring.compliance import ComplianceInputs, contract_compliance
from lakepact.monitoring.history import with_run
from lakepact.monitoring.models import DailyStates, DimensionScore, FormerObject, Totals
from lakepact.monitoring.overview import index_of, summary_of
from lakepact.monitoring.totals import totalled
from lakepact.records import recast, to_json
from lakepact.results.verdicts import before_any_run
from tests.dashboard.sites import delivery
from tests.monitoring.runs import run_record
from tests.support.contracts import HEADER, settings
from tests.support.documents import document
from tests.support.schemas import valid

SCHEMA = [
    {"name": "a", "description": "Words", "properties": [{"name": "id", "required": True}]},
    {"name": "b", "properties": [{"name": "id", "relationships": [{"to": "a.id"}]}]},
]


def contract(*suite_files, schema=SCHEMA):
    content = {**HEADER, "schema": schema, "customProperties": settings(schedule="0 6 * * *")}
    return compile_contract(document(content), CompileContext(suite_files=[*map(document, suite_files)]))


def run(of, suite, day, **states):
    """Every check passes, but those whose ids end with the keys given."""
    checks = [
        clause
        for clause in of.clauses
        if clause.check and clause.object.name == suite and not clause.depends_on_storage
    ]
    clauses = [replace(before_any_run(check), state=states.get(check.id.split(":")[1], "pass")) for check in checks]
    return run_record(suite, f"2026-03-{day:02}T06:00:05Z", clauses, of)


def derived(of, *runs, **inputs):
    names = {run.name for run in runs}
    histories = {name: reduce(with_run, [run for run in runs if run.name == name], None) for name in names}
    compliance = contract_compliance(of, "shop", ComplianceInputs(runs, **inputs), histories)
    valid("compliance", to_json(compliance))
    return compliance, summary_of(compliance, histories)


def entry(summary):
    valid("index", to_json(index := index_of([summary])))
    return index.contracts[0]


def clauses(compliance):
    return {clause.id: clause for clause in compliance.clauses}


def test_a_contract_is_broken_since_its_first_clause_was():
    one = contract()
    runs = [run(one, "a", 1), run(one, "a", 2, required="fail"), run(one, "b", 3, foreignKey="critical")]
    compliance, summary = derived(one, *runs, run(one, "a", 4, required="fail"), running=["b"])
    assert (compliance.state, compliance.since) == ("critical", "2026-03-02T06:00:05Z")
    assert compliance.valid_until == "2026-03-04T07:00:00Z"
    assert [part.results_final for part in (*compliance.suites, compliance)] == [True, False, False]
    assert compliance.dimensions["consistency"] == DimensionScore(held=0, checks=1)
    assert entry(summary).days == DailyStates(last="2026-03-04", states="pfcf")
    assert entry(summary).finding.clause == "b.id:foreignKey"


def test_an_object_that_has_not_run_keeps_the_contract_from_passing():
    compliance, summary = derived(contract(), run(contract(), "a", 1))
    assert compliance.state == entry(summary).state == "unverified"


@pytest.mark.parametrize(("kept", "state"), [("ab", "fail"), ("a", "pass"), ("b", "fail")])
def test_the_index_and_the_contract_agree_on_the_totals_of_any_objects(kept, state):
    one = contract()
    compliance, summary = derived(one, run(one, "a", 1), run(one, "b", 2, foreignKey="fail"))

    def cut(whole):
        return replace(whole, suites=[suite for suite in whole.suites if suite.name in kept])

    left = [clause for clause in compliance.clauses if clause.suite in (None, *kept)]
    page, listed = totalled(replace(cut(compliance), clauses=left)), entry(cut(summary))
    assert page.state == state
    assert recast(page, Totals) == recast(listed, Totals)


def test_every_clause_says_which_objects_it_is_about():
    found = clauses(derived(contract())[0])
    assert (found["a:description"].suite, found["b.id:foreignKey"].reads) == ("a", ["a"])
    assert found["contract:id"].suite is None


def test_what_has_gone_is_disabled_and_no_longer_counts():
    old, new = contract(), contract(schema=[{"name": "a", "properties": [{"name": "id"}]}])
    compliance, summary = derived(new, run(old, "a", 1, required="fail"), run(old, "b", 1, foreignKey="fail"))
    gone = clauses(compliance)["a.id:required"]
    assert (gone.state, gone.removed, gone.promise) == ("disabled", True, "id is never null")
    assert compliance.former_suites == [FormerObject(name="b", history="history/shop/case/b.json")]
    assert compliance.state == entry(summary).state == "pass"


def test_a_suite_file_shows_at_once_though_the_run_is_older():
    edits = {"a.id:required": {"mustBeLessThan": 5, "unit": "percent"}, "b.id:foreignKey": {"disabled": True}}
    tuned = contract({"kind": "Suite", "id": "tuning", "contract": "case", "clauses": edits})
    compliance, _ = derived(tuned, run(contract(), "b", 1, foreignKey="fail"))
    found = clauses(compliance)
    assert (found["a.id:required"].drifted, found["a.id:required"].state) == (True, "not_run")
    assert found["b.id:foreignKey"].state == "disabled"
    assert compliance.drifted == sum(clause.drifted for clause in found.values())


def test_a_feed_is_blocked_since_the_first_delivery_after_its_last_release():
    one, bad = contract(), [("a.id:required", "null")]
    feed = [delivery(one, "a", "f.csv", hours=hours, findings=found) for hours, found in enumerate([bad, bad, [], bad])]
    listed = entry(derived(one, deliveries=feed)[1])
    assert (listed.blocked_deliveries, listed.blocked_since) == (1, feed[1].upload.at)
