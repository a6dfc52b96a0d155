"""Each clause's offenders by period, in plain Python. Like the oracle that it builds on, it imports nothing of ours.

A period's offenders are those that its rows add to the rows of all earlier periods. That one rule covers tests of
single rows, and keys, which count where they are repeated.
"""

import random
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from zoneinfo import ZoneInfo

from tests.agreement.oracle import UNSPECIFIED, answers
from tests.support.contracts import settings

# Near the end of a month and of a week, and where clocks change in one of the zones.
_STARTS = [datetime(2026, month, day, tzinfo=UTC) for month, day in ((3, 29), (11, 1), (10, 25), (6, 1))]
_ZONES = ["UTC", "America/New_York", "Europe/Oslo", "Asia/Kathmandu", "Pacific/Kiritimati"]
_OF_WHOLE_COLUMNS = (
    "expect_column_distinct",
    "expect_column_unique_value",
    *(f"expect_column_{name}_to" for name in ("min", "max", "mean", "sum")),
)


def with_periods(example):
    """The example with a time of loading in each row of `t`, and each row's period as its start and its name."""
    chance = random.Random(repr(example))
    grain, zone, near = chance.choice(["hour", "day", "week", "month"]), chance.choice(_ZONES), chance.choice(_STARTS)
    times = [None, *(near + timedelta(minutes=chance.randrange(-600, 600), microseconds=-1) for _ in range(3))]
    loaded = [chance.choice(times) for _ in example.rows["t"]]
    table, *others = example.contract["schema"]
    table = table | {
        "properties": [*table["properties"], {"name": "loaded", "logicalType": "timestamp"}],
        "customProperties": settings(period="loaded", grain=grain, timezone=zone),
    }
    rows = [row | {"loaded": at and at.replace(tzinfo=None)} for row, at in zip(example.rows["t"], loaded, strict=True)]
    dated = replace(
        example,
        contract=example.contract | {"schema": [table, *others]},
        types=example.types | {"t": example.types["t"] | {"loaded": "TIMESTAMP"}},
        rows=example.rows | {"t": rows},
    )
    return dated, [at and _period(at.astimezone(ZoneInfo(zone)), grain) for at in loaded]


def _period(local, grain):
    if grain == "hour":
        start = local.replace(minute=0, second=0, microsecond=0)
        return start.timestamp(), start.isoformat().replace("+00:00", "Z")
    day = local.date() - timedelta(days={"day": 0, "week": local.weekday(), "month": local.day - 1}[grain])
    return day.toordinal(), day.isoformat()


def periods_of_clauses(example, periods):
    """For each broken clause that counts rows: its (period, observed, rows), newest first, or UNSPECIFIED."""
    rules, sizes = _rules(example), Counter(periods)
    order = [*sorted(filter(None, sizes)), *[None] * (None in sizes)]
    so_far, counts = [], [{}]
    for period in order:
        so_far += [row for row, own in zip(example.rows["t"], periods, strict=True) if own == period]
        counts.append(_counts(replace(example, rows=example.rows | {"t": [*so_far]}), rules))
    found = {}
    for key, (state, observed) in answers(example).items():
        rule = rules.get(key, {})
        if state == "fail" and rule.get("implementation", {}).get("type", "").endswith("distinct_values_to_be_in_set"):
            found[key] = UNSPECIFIED
        if state != "fail" or observed is UNSPECIFIED or not _counts_rows(key, rule):
            continue
        added = {
            period: after[key] - before.get(key, 0)
            for period, before, after in zip(order, counts, counts[1:], strict=False)
        }
        scale = {period: Fraction(100, sizes[period]) if rule.get("unit") == "percent" else 1 for period in order}
        newest = sorted(filter(added.get, order), key=lambda period: -period[0] if period else 0)
        listed = [(period and period[1], float(added[period] * scale[period]), sizes[period]) for period in newest]
        found[key] = UNSPECIFIED if _counts_every_copy(rule) else listed
    return found


def _counts(example, rules):
    def count(key, observed):
        if observed is UNSPECIFIED or observed is None:
            return 0
        return observed * len(example.rows["t"]) / 100 if rules.get(key, {}).get("unit") == "percent" else observed

    return {key: count(key, observed) for key, (_, observed) in answers(example).items()}


def _rules(example):
    table = example.contract["schema"][0]
    owners = [("t", table), *((f"t.{prop['name']}", prop) for prop in table["properties"])]
    return {f"{scope}:{rule['id']}": rule for scope, owner in owners for rule in owner.get("quality", [])}


def _counts_rows(key, rule):
    counts_items = key.endswith(":unique") and ("[" in key or "{" in key)
    is_of_a_whole_column = rule.get("implementation", {}).get("type", "").startswith(_OF_WHOLE_COLUMNS)
    return key.startswith(("t.", "t:")) and not (
        counts_items or is_of_a_whole_column or rule.get("metric") == "rowCount"
    )


def _counts_every_copy(rule):
    given = rule.get("implementation", {})
    return given.get("type", "").endswith("to_be_unique") and given["kwargs"].get("mostly", 1) < 1
