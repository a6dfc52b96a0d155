from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lakepact.local.clock import next_firing
from lakepact.model.schedules import read_schedule
from lakepact.stack.schedules import expressions
from tests.support import contracts


@pytest.mark.parametrize(
    ("cron", "expected"),
    [
        ("0 20 * * *", ["cron(0 20 * * ? *)"]),
        ("*/20 9-17 * * 1-5", ["cron(0,20,40 9-17 ? * MON,TUE,WED,THU,FRI *)"]),
        ("0 0 * * 0", ["cron(0 0 ? * SUN *)"]),
        ("0 0 * * 7", ["cron(0 0 ? * SUN *)"]),
        ("0 0 * jan,Jul fri-sun", ["cron(0 0 ? 1,7 SUN,FRI,SAT *)"]),
        ("0 0 * * */3", ["cron(0 0 ? * SUN,WED,SAT *)"]),
        ("0 0 1,15 * 1", ["cron(0 0 1,15 * ? *)", "cron(0 0 ? * MON *)"]),
        ("0 0 1 * 0-6", ["cron(0 0 * * ? *)"]),
        ("0 0 1-31 * 1", ["cron(0 0 * * ? *)"]),
        ("0 0 * * SUN-SUN", ["cron(0 0 ? * SUN *)"]),
        ("0 0 * * 0-0,5-0", ["cron(0 0 ? * SUN,FRI,SAT *)"]),
        ("@monthly", ["cron(0 0 1 * ? *)"]),
    ],
)
def test_unix_cron_is_translated_for_scheduler(cron, expected):
    assert expressions(read_schedule(cron, "UTC")) == expected


@pytest.mark.parametrize(
    ("cron", "days"), [("0 23 */2 * MON", [5, 19, 9]), ("0 23 1-7 * */3", [3, 4, 7]), ("0 23 1-31/2 * 1", [1, 3, 5])]
)
def test_a_day_field_that_starts_with_a_star_must_match_together_with_the_other(cron, days):
    schedule, start = read_schedule(cron, "America/Lima"), datetime(2026, 1, 1, 12, tzinfo=UTC)
    due = [start]
    for _ in days:
        due.append(schedule.next_after(due[-1]))
    assert [(time - timedelta(hours=5)).day for time in due[1:]] == days
    fired = [start]
    while fired[-1] < due[-1]:
        wanted = [
            {"ScheduleExpression": expression, "ScheduleExpressionTimezone": "America/Lima"}
            for expression in expressions(schedule)
        ]
        fired.append(min(next_firing(expression, fired[-1]) for expression in wanted))
    assert [*filter(schedule.is_due, fired[1:])] == due[1:]


def field(low, high):
    return st.one_of(st.just(None), st.sets(st.integers(low, high), min_size=1, max_size=3))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(field(1, 28), field(1, 12), field(0, 7))
def test_the_schedules_fire_on_the_days_that_unix_cron_would(days, months, weekdays):
    cron = "30 6 " + " ".join("*" if field is None else ",".join(map(str, field)) for field in (days, months, weekdays))
    start = datetime(2026, 1, 1, tzinfo=UTC)

    def is_due(day):
        matches = [day.day in days] if days else []
        matches += [day.isoweekday() % 7 in {weekday % 7 for weekday in weekdays}] if weekdays else []
        return (not months or day.month in months) and any(matches or [True])

    due = [day for day in (start + timedelta(days=n, hours=6.5) for n in range(400)) if is_due(day)][:20]
    schedule, fired = read_schedule(cron, "UTC"), [start]
    for _ in due:
        fired.append(
            min(next_firing({"ScheduleExpression": expression}, fired[-1]) for expression in expressions(schedule))
        )
    assert fired[1:] == due
    assert schedule.next_after(start) == due[0]


@pytest.mark.parametrize(
    "cron", ["daily", "0 0 * *", "0 0 0 * * *", "60 0 * * *", "0 0 30 2 *", "0 0 L * *", "*/0 * * * *"]
)
def test_a_cron_that_cannot_be_read_is_a_warning_and_the_check_still_runs(cron):
    rule = {"metric": "rowCount", "mustBe": 1, "schedule": cron}
    text = contracts.contract_text({"quality": [rule]}, customProperties=contracts.settings(schedule="0 1 * * *"))
    contract = contracts.compiled(text)
    assert "is not a Unix cron" in contract.warnings[0].message
    assert contract.suites[0].schedule_of("t:rowCount").cron == "0 1 * * *"


def test_default_schedules_are_daily_and_spread_over_the_day():
    schedules = [contracts.compiled(contracts.contract_text({}, id=f"c{n}")).suites[0].schedule for n in range(30)]
    assert {schedule.cron.split(" ", 2)[2] for schedule in schedules} == {"* * *"}
    assert len({schedule.hours for schedule in schedules}) > 12
