"""Since when a clause and a contract are broken."""

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from lakepact.model.timestamps import iso
from tests.monitoring.test_compliance import clauses, contract, derived, entry, run

START = datetime(2026, 3, 1, 6, tzinfo=UTC)
FAIL, OTHER, BOTH = {"required": "fail"}, {"present": "fail"}, {"required": "fail", "present": "critical"}
UNCHECKED = dict.fromkeys(["required", "present", "notEmpty", "columns"], "unverified")


def at(hours):
    return iso(START + timedelta(hours=hours))


def timed(suite, hours, states):
    return replace(run(contract(), suite, 1, **states), as_of=at(hours), started=at(hours), run_id=f"{suite}{hours}")


def broken_since(*runs):
    compliance, summary = derived(contract(), *runs)
    assert compliance.since == compliance.shown_since == entry(summary).since == entry(summary).shown_since
    return compliance.since


@pytest.mark.parametrize(
    ("hourly", "first"),
    [
        ([{}, FAIL, UNCHECKED, UNCHECKED, FAIL], 1),
        ([{}, UNCHECKED, FAIL], 2),
        ([{}, FAIL, OTHER, FAIL, OTHER], 1),
        ([{}, FAIL, BOTH, OTHER], 1),
        ([FAIL, UNCHECKED, OTHER], 0),
        ([FAIL, {}, OTHER], 2),
        ([FAIL, {"required": "warn"}, FAIL], 2),
        ([*[UNCHECKED] * 80, FAIL, FAIL], 80),
    ],
)
def test_only_a_run_that_finds_nothing_broken_ends_a_failure(hourly, first):
    assert broken_since(*(timed("a", hours, states) for hours, states in enumerate(hourly))) == at(first)


def test_a_clause_stays_broken_through_a_run_that_could_not_check_it():
    runs = [timed("a", hours, states) for hours, states in enumerate([{}, FAIL, UNCHECKED, FAIL])]
    assert clauses(derived(contract(), *runs)[0])["a.id:required"].since == at(1)


def test_a_failure_that_moved_before_the_kept_runs_goes_back_to_the_last_good_run():
    hourly = [FAIL, {}, {}, FAIL, FAIL, *[OTHER] * 60]
    assert broken_since(*(timed("a", hours, states) for hours, states in enumerate(hourly))) == at(2)


@pytest.mark.parametrize(("gap", "first"), [(-1, 1), (0.01, 1), (1, 3)])
def test_a_failure_may_move_to_another_object(gap, first):
    runs = [timed("b", 0, {}), timed("a", 1, FAIL), timed("a", 2, {}), timed("b", 2 + gap, {"foreignKey": "fail"})]
    assert broken_since(*runs) == at(first)
