"""What is wrong with a contract now, as the findings that open and close its incidents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Literal

from lakepact.checks.metrics import SEVERITIES, Check, Severity
from lakepact.contracts.compiler import Contract
from lakepact.formats import Json
from lakepact.model.targets import Unresolved
from lakepact.model.timestamps import iso
from lakepact.monitoring.expiry import is_overdue
from lakepact.monitoring.feeds import Blocked, LatestRelease, expiries
from lakepact.results.masking import without_examples
from lakepact.words import counted, shortened

Kind = Literal["clause", "unverified", "delivery", "stale_feed"]


@dataclass(frozen=True)
class Subject:
    """What an incident is about. It has at most one open."""

    kind: Kind
    suite: str
    clause: str | None = None


@dataclass(frozen=True)
class Violation:
    severity: Severity
    summary: str
    seen_in: str  # the run or the delivery that showed it
    observed: float | None = None
    expected: str | None = None
    excess: float | None = None  # how far past its limit
    muted: str | None = None  # why nobody is told
    unchecked: Sequence[str] = ()  # of a suite that is unverified, the clauses that make it so


@dataclass(frozen=True)
class BlockedDelivery:
    """A suite's blocked deliveries, oldest first. Each trouble was `seen_in` its delivery's name."""

    violations: Sequence[Violation]
    is_over: bool  # a later one was released


@dataclass(frozen=True)
class Violations:
    """A subject that is in none of these is no longer checked."""

    violations: Mapping[Subject, Violation] = field(default_factory=dict)
    undecided: frozenset[Subject] = frozenset()  # nothing is known, so an open incident stays open
    blocked_deliveries: Mapping[Subject, BlockedDelivery] = field(default_factory=dict)
    changes_at: Sequence[datetime] = ()  # when time alone will change them
    sound: frozenset[Subject] = frozenset()  # checked, and in order
    checked: frozenset[str] = frozenset()  # the clauses that have a verdict


def violations_of(
    contract: Contract, compliance: Json, releases: Sequence[LatestRelease], blocked: Sequence[Blocked], now: datetime
) -> Violations:
    violations: dict[Subject, Violation] = {}
    undecided, by_id = set(), {clause["id"]: clause for clause in compliance["clauses"]}
    muted = None if contract.alerts else f"the contract's status is {contract.status}"
    snoozes = {
        key: datetime.fromisoformat(each["snoozed_until"]) for key, each in by_id.items() if each.get("snoozed_until")
    }
    mutes = {key: f"snoozed until {by_id[key]['snoozed_until']}" for key, end in snoozes.items() if end > now}
    changes_at = list(snoozes.values())
    latest = {release.suite: release for release in sorted(releases, key=lambda each: each.order)}
    was_read = {suite["name"] for suite in compliance["suites"] if (suite["latest_run"] or {}).get("engine")}
    unenforced: dict[str | None, list[str]] = {}  # as when a relationship's parent is deleted: nothing was mended
    for clause in [each for each in by_id.values() if each["state"] == "not_enforced"]:
        unenforced.setdefault(clause.get("suite"), []).append(clause["id"])
    blocked_deliveries, sound = {}, set[Subject]()
    for suite in [] if contract.is_retired else contract.suites:
        clauses = [by_id[key] for key in suite.checks if key in by_id]
        changes_at += [datetime.fromisoformat(clause["valid_until"]) for clause in clauses if clause.get("valid_until")]
        for clause in clauses:
            subject = Subject("clause", suite.name, clause["id"])
            if clause["state"] in SEVERITIES:
                violations[subject] = _broken(clause, suite.checks[clause["id"]], muted or mutes.get(clause["id"]))
            elif clause["state"] in ("unverified", "not_run"):
                undecided.add(subject)
            elif clause["state"] == "pass":
                sound.add(subject)
        undecided |= {Subject("clause", suite.name, key) for key in unenforced.get(suite.name, [])}
        if suite.name not in was_read:  # until then, the clauses that depend on how data is stored are not listed
            undecided |= {Subject("clause", suite.name, key) for key in suite.checks.keys() - by_id.keys()}
        release = latest.get(suite.name)
        if held := sorted((each for each in blocked if each.suite == suite.name), key=lambda each: each.order):
            own = [Violation(each.severity, each.summary, each.name, muted=muted) for each in held]
            blocked_deliveries[Subject("delivery", suite.name)] = BlockedDelivery(
                own, bool(release and release.order > held[-1].order)
            )
        is_only_a_feed = isinstance(suite.object.target, Unresolved) and (release or held)
        if not is_only_a_feed and (violation := _unverified([c for c in clauses if c["id"] not in mutes], now, muted)):
            violations[Subject("unverified", suite.name)] = violation
        sound.add(Subject("unverified", suite.name))
        for expiry in sorted(expiries(suite, release.newest if release else {}), key=lambda each: each.at):
            changes_at.append(expiry.at)
            sound.add(Subject("stale_feed", suite.name, expiry.clause))
            if expiry.at < now:
                when = "" if expiry.is_sensitive else f" at {iso(expiry.at)}"
                violations[Subject("stale_feed", suite.name, expiry.clause)] = Violation(
                    expiry.severity,
                    f"its latest release went stale{when}, and none has followed",
                    iso(expiry.newest),
                    expected=suite.checks[expiry.clause].promise,
                    muted=muted or mutes.get(expiry.clause),
                )
    checked = frozenset(key for key, clause in by_id.items() if clause["state"] in ("pass", *SEVERITIES))
    ahead = [moment for moment in changes_at if moment > now]
    return Violations(
        violations, frozenset(undecided), blocked_deliveries, ahead, frozenset(sound - violations.keys()), checked
    )


def _broken(clause: Json, check: Check, muted: str | None) -> Violation:
    observed, summary = clause["observed"], _brief(clause["reason"] or clause["state"])
    expected = shortened(clause.get("expected") or check.promise, 300)
    return Violation(
        clause["state"], summary, clause["checked_at"], observed, expected, _excess(check, observed), muted
    )


def _brief(reason: str) -> str:
    """An incident is kept, and its alerts travel, so neither quotes the data."""
    return shortened(without_examples(reason), 500)


def _excess(check: Check, observed: float | None) -> float | None:
    if observed is None:
        return None
    if any(limit.share_of for limit in check.thresholds) and not check.in_percent:
        return observed  # a count of offenders, whose limit is a share
    return min((abs(observed - float(end)) for limit in check.thresholds for end in limit.values), default=None)


def _unverified(clauses: Sequence[Json], now: datetime, muted: str | None) -> Violation | None:
    overdue = [clause for clause in clauses if is_overdue(clause, iso(now))]
    unverified = [clause for clause in clauses if clause["state"] == "unverified"]
    waiting = [clause for clause in clauses if clause["state"] == "not_run"]
    violation = partial(
        Violation, "fail", muted=muted, unchecked=[clause["id"] for clause in unverified or overdue or waiting]
    )
    if unverified:
        first = unverified[0]
        summary = f"{counted(len(unverified), 'clause')} could not be checked; {first['id']}: {first['reason']}"
        return violation(_brief(summary), max(each.get("checked_at", "") for each in unverified))
    if overdue:
        return violation(f"the run of {counted(len(overdue), 'clause')} is overdue", "")
    return violation(f"{counted(len(waiting), 'clause')} never ran", "") if waiting else None
