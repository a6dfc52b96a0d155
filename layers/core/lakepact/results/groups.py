"""Judge each group of a rule with `groupBy` alone, and count the groups that break."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, islice

from lakepact.checks.check import SEVERITIES, Check, Threshold
from lakepact.results.breakdowns import MAX_LISTED, BrokenGroup, BrokenPeriod, KeyValue
from lakepact.results.masking import example
from lakepact.results.measurement import MASK, MAX_SAMPLES, Measurement
from lakepact.results.verdicts import broken_thresholds, compared, observed_of, reason_for
from lakepact.words import counted, listed, shortened

MAX_GROUPS = 100_000
TOO_MANY_GROUPS = f"it has more than {MAX_GROUPS:,} groups; group by a column with fewer values, or add a `where`"


@dataclass(frozen=True)
class Group:
    key: dict[str, KeyValue]  # by column
    rows: int
    measured: Measurement
    period: str | None = None
    recency: int = 0  # greater for a later period


def judge_groups(check: Check, groups: Sequence[Group], *, has_periods: bool) -> Measurement:
    alone = replace(check, group_by=())
    judged = ((group, broken_thresholds(alone, group.measured)) for group in groups)
    broken = sorted(((group, found) for group, found in judged if found), key=lambda pair: _rank(check, *pair))
    of_all = f"{counted(len(groups), 'group')} by {listed(groups[0].key)}"
    highest = max((group.measured.value or Fraction(0) for group in groups), default=None)
    if not broken:
        return Measurement(f"it holds in {'each of ' * (len(groups) > 1)}{of_all}", Fraction(0), highest=highest)
    worst, worst_thresholds = broken[0]
    named = "" if MASK in worst.key.values() else example(key_text(worst.key))
    finding = f"it is broken in {len(broken):,} of {of_all}{named}"
    finding += f"; in {'the worst' if broken[1:] else 'that group'}, "
    listed_groups = [group for group, _ in broken[:MAX_LISTED]]
    periods = _periods(groups, [group for group, _ in broken]) if has_periods else []
    return Measurement(
        finding + reason_for(alone, worst.measured, worst_thresholds),
        Fraction(len(broken)),
        sum(group.rows for group in groups),
        samples=tuple(islice(chain.from_iterable(group.measured.samples for group in listed_groups), MAX_SAMPLES)),
        offenders_query=worst.measured.offenders_query,
        groups=tuple(
            BrokenGroup(key=group.key, observed=observed_of(alone, group.measured), rows=group.rows)
            for group in listed_groups
        ),
        group_count=len(broken),
        broken_in_groups=tuple(dict.fromkeys(threshold for _, thresholds in broken for threshold in thresholds)),
        broken_periods=tuple(periods),
        highest=highest,
    )


def judge_no_groups(check: Check, of_no_rows: Measurement) -> Measurement:
    """A rule that asks for rows does not pass because there are none to group."""
    alone = replace(check, group_by=())
    finding = f"{'no row matches its `where`' if check.where else 'there are no rows'}, so there are no groups"
    if broken := broken_thresholds(alone, of_no_rows):
        return Measurement(f"{finding}; {reason_for(alone, of_no_rows, broken)}", None, broken_in_groups=(*broken,))
    return Measurement(finding, Fraction(0))


def key_text(key: dict[str, KeyValue]) -> str:
    return ", ".join(f"{name}={value_text(value)}" for name, value in key.items())


def literal_text(value: KeyValue) -> str:
    """With text in quotes."""
    return repr(shortened(value, 100)) if isinstance(value, str) else value_text(value)


def value_text(value: KeyValue) -> str:
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _rank(check: Check, group: Group, broken: Sequence[Threshold]) -> tuple[object, ...]:
    """Least for the worst. A masked value plays no part, since the order would give it away."""
    measured = group.measured
    severity = max(SEVERITIES.index(threshold.severity or check.severity) for threshold in broken)
    is_masked = MASK in measured.finding and not measured.shows_value
    values = [] if is_masked else [(threshold, compared(measured, threshold.share_of)) for threshold in broken]
    excess = max((_distance(*pair) for pair in values), default=Fraction(0))
    key = [(value is None, isinstance(value, str), value) for value in group.key.values()]
    return -severity, measured.value is not None, -excess, -group.recency, -group.rows, key


def _distance(threshold: Threshold, value: Fraction | None) -> Fraction:
    return Fraction(0) if value is None else min(abs(value - end) for end in threshold.values)


def _periods(groups: Sequence[Group], broken: Sequence[Group]) -> list[BrokenPeriod]:
    """Newest first, each with the number of its groups that break."""
    counts = Counter(group.period for group in sorted(broken, key=lambda group: -group.recency))
    rows = Counter[str | None]()
    for group in groups:
        rows[group.period] += group.rows
    return [BrokenPeriod(period=period, observed=count, rows=rows[period]) for period, count in counts.items()]
