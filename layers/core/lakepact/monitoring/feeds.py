"""A feed's deliveries, and when its latest release goes stale. That follows from the data's age when it was gated."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from math import ceil, floor
from zoneinfo import ZoneInfo

from lakepact.checks.check import Severity
from lakepact.checks.metrics import Freshness
from lakepact.contracts.compiler import Suite
from lakepact.model.timestamps import iso
from lakepact.monitoring.models import DeliverySummary
from lakepact.results.verdicts import ClauseResult

_FOR_EVER_HOURS = 24 * 365 * 1000


class StoredDelivery(DeliverySummary, frozen=True, kw_only=True, omit_defaults=True):
    sensitive: list[str] | None = None  # the columns that were sensitive when it was gated


@dataclass(frozen=True)
class LatestRelease:
    suite: str
    order: str  # sorts deliveries by arrival
    fingerprint: str  # of the contract version whose names it uses
    newest: Mapping[str, str]  # see `newest_moments`


@dataclass(frozen=True)
class Blocked:
    suite: str
    order: str
    fingerprint: str
    name: str
    severity: Severity
    summary: str
    sensitive: Sequence[str] = ()  # the columns that were sensitive when it was gated
    watched: Sequence[str] = ()  # its name in the watch's history, if the watch found something in it


@dataclass(frozen=True)
class Expiry:
    clause: str
    newest: datetime
    at: datetime
    severity: Severity
    is_sensitive: bool


def blocked_since(
    releases: Iterable[LatestRelease], blocked: Iterable[Blocked], name_of: Callable[[LatestRelease | Blocked], str]
) -> dict[str, str]:
    """By object, when a blocked delivery arrived that no release has followed."""
    released = {name_of(release): release.order for release in sorted(releases, key=lambda release: release.order)}
    return {
        name_of(delivery): iso(datetime.fromisoformat(delivery.order.partition(" ")[0]))
        for delivery in sorted(blocked, key=lambda delivery: delivery.order, reverse=True)
        if delivery.order > released.get(name_of(delivery), "")
    }


def newest_moments(
    suite: Suite, results: Iterable[ClauseResult], hidden_ages: Mapping[str, float], as_of: datetime
) -> dict[str, str]:
    """For each freshness clause, the moment from which the delivery's age is counted."""
    moments = {}
    for result in results:
        check = suite.checks.get(result.id)
        if check is None or not isinstance(age := check.metric, Freshness):
            continue
        now, observed = as_of.astimezone(_zone(age)), hidden_ages.get(result.id, result.observed or 0)
        if age.in_months:
            moments[result.id] = _months_after(now, -int(observed))
        elif observed == 0 and age.field and age.field.logical_type == "date":  # a date ends at the next midnight
            moments[result.id] = datetime.combine(now.date() + timedelta(days=1), time(), now.tzinfo)
        else:
            moment = as_of - timedelta(hours=observed)
            moments[result.id] = _next_whole_hour(moment) if result.id in hidden_ages else moment
    return {clause: iso(moment) for clause, moment in moments.items()}


def expiries(suite: Suite, newest: Mapping[str, str]) -> Iterator[Expiry]:
    """Uses the thresholds that the contract has now, which may have changed since the release."""
    for clause, moment in newest.items():
        check = suite.checks.get(clause)
        if check is None or not isinstance(age := check.metric, Freshness):
            continue
        start = datetime.fromisoformat(moment)
        for threshold in check.thresholds:
            hours = threshold.values[0] * (24 * 31 if age.in_months else 1)
            if threshold.comparison not in ("<", "<=") or hours > _FOR_EVER_HOURS:
                continue
            if age.in_months:
                at = _months_after(start.astimezone(_zone(age)), floor(threshold.values[0]) + 1)
            else:
                at = start + timedelta(hours=float(threshold.values[0]))
            yield Expiry(
                clause, start, at, threshold.severity or check.severity, bool(age.field and age.field.is_sensitive)
            )


def _next_whole_hour(moment: datetime) -> datetime:
    """A sensitive value is not stored. Rounding up never calls a fresh feed stale."""
    return datetime.fromtimestamp(ceil(round(moment.timestamp()) / 3600) * 3600, UTC)


def _zone(age: Freshness) -> ZoneInfo:
    return ZoneInfo(age.field.timezone if age.field else "UTC")


def _months_after(moment: datetime, months: int) -> datetime:
    """Returns the start of that month."""
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    return datetime(max(year, 2), month + 1, 1, tzinfo=moment.tzinfo)
