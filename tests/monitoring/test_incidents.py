from datetime import UTC, datetime, timedelta

import pytest

from lakepact.monitoring.incidents import KEPT_CLOSED, UNVERIFIED_GRACE, IncidentLog, reviewed
from lakepact.monitoring.loads import Offenders
from lakepact.monitoring.violations import Assessment, BlockedFeed, Subject, Violation
from lakepact.records import to_json
from tests.support.schemas import valid

NOW = datetime(2026, 3, 1, tzinfo=UTC)
CLAUSE, OBJECT, FEED = Subject("clause", "t", "t:rule"), Subject("unverified", "t"), Subject("delivery", "t")


def after(*assessments, step=timedelta(minutes=1)):
    log = IncidentLog()
    for number, assessment in enumerate(assessments):
        log = reviewed(log, assessment, "shop/case", NOW + number * step)
    valid("incidents", to_json(log))
    return log


def events(log):
    return [(event.id.partition("-")[2], event.event, event.severity) for event in log.outbox]


def broken(severity="fail", **more):
    return Assessment({CLAUSE: Violation(severity, "it is broken", "a run", **more)})


def unverified(run):
    return Assessment({OBJECT: Violation("fail", "it cannot be read", run, unchecked=["t:rule"])})


def test_an_incident_alerts_when_it_opens_gets_much_worse_and_is_resolved():
    worsening = [broken(excess=1), broken(excess=2), broken(excess=3), broken("critical"), broken("warn")]
    assert events(after(*worsening, Assessment(undecided={CLAUSE}), Assessment(passing={CLAUSE}))) == [
        ("1.1", "opened", "fail"),
        ("1.2", "worse", "fail"),
        ("1.3", "worse", "critical"),
        ("1.4", "resolved", "critical"),
    ]


@pytest.mark.parametrize(
    ("observed", "in_newest", "is_news"), [(15, 5, True), (10, 5, False), (12, 5, False), (10.4, None, True)]
)
def test_when_periods_are_first_known_the_newest_is_news_only_if_it_explains_a_rise(observed, in_newest, is_news):
    offenders = Offenders(["2026-03-01", "2026-02-28"], in_newest=in_newest)
    log = after(broken(observed=10), broken(observed=observed, offenders=offenders))
    assert [event.periods for event in log.outbox] == [[], ["2026-03-01"]][: 1 + is_news]


def test_an_incident_whose_clause_is_no_longer_checked_is_closed_and_not_resolved():
    assert [event.event for event in after(broken(), Assessment()).outbox] == ["opened", "closed"]


def test_a_muted_incident_sends_nothing_until_it_is_unmuted():
    assert events(after(broken(muted="snoozed"), Assessment(passing={CLAUSE}))) == []
    assert events(after(broken(muted="snoozed"), broken())) == [("1.1", "opened", "fail")]


def test_an_unverified_object_needs_a_second_run_or_some_hours():
    assert after(unverified("first"), unverified("first")).incidents == []
    assert len(after(unverified("first"), unverified("second")).incidents) == 1
    assert len(after(unverified("first"), unverified("first"), step=UNVERIFIED_GRACE).incidents) == 1


def test_a_blocked_delivery_is_announced_once_even_if_a_good_one_has_followed():
    over = Assessment(blocked_feeds={FEED: BlockedFeed([Violation("fail", "blocked", "1.csv")], is_over=True)})
    assert [event.event for event in after(over, over).outbox] == ["opened", "resolved"]


def test_only_the_newest_closed_incidents_are_kept():
    log = after(*[broken(muted="draft"), Assessment()] * (KEPT_CLOSED + 2), broken())
    assert (len(log.incidents), log.incidents[0].id[-2:], log.incidents[-1].closed_at) == (KEPT_CLOSED + 1, "-3", None)
