"""What is wrong with a contract now, as the findings that open and close its incidents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Literal

from lakepact.contracts.checks import SEVERITIES, Check, Severity
from lakepact.contracts.contract import Contract
from lakepact.contracts.moments import iso
from lakepact.contracts.targets import Unresolved
from lakepact.formats import Json
from lakepact.results.feeds import Blocked, Release, expiries
from lakepact.results.secrecy import without_examples
from lakepact.results.standing import is_overdue
from lakepact.words import counted, shortened

Kind = Literal["clause", "unverified", "delivery", "stale_feed"]


@dataclass(frozen=True)
class Subject:
    """What an incident is about. It has at most one open."""

    kind: Kind
    suite: str
    clause: str | None = None


@dataclass(frozen=True)
class Trouble:
    severity: Severity
    summary: str
    seen_in: str  # the run or the delivery that showed it
    observed: float | None = None
    expected: str | None = None
    excess: float | None = None  # how far past its limit
    muted: str | None = None  # why nobody is told
    unchecked: Sequence[str] = ()  # of a suite that is unverified, the clauses that make it so


@dataclass(frozen=True)
class Blockage:
    """A suite's blocked deliveries, oldest first. Each trouble was `seen_in` its delivery's name."""

    troubles: Sequence[Trouble]
    is_over: bool  # a later one was released


@dataclass(frozen=True)
class Findings:
    """A subject that is in none of these is no longer checked."""

    troubles: Mapping[Subject, Trouble] = field(default_factory=dict)
    undecided: frozenset[Subject] = frozenset()  # nothing is known, so an open incident stays open
    blockages: Mapping[Subject, Blockage] = field(default_factory=dict)
    changes_at: Sequence[datetime] = ()  # when time alone will change them
    sound: frozenset[Subject] = frozenset()  # checked, and in order
    checked: frozenset[str] = frozenset()  # the clauses that have a verdict


def findings_of(
    contract: Contract, compliance: Json, releases: Sequence[Release], blocked: Sequence[Blocked], now: datetime
) -> Findings:
    troubles: dict[Subject, Trouble] = {}
    undecided, by_id = set(), {each["id"]: each for each in compliance["clauses"]}
    muted = None if contract.alerts else f"the contract's status is {contract.status}"
    snoozes = {
        key: datetime.fromisoformat(each["snoozed_until"]) for key, each in by_id.items() if each.get("snoozed_until")
    }
    mutes = {key: f"snoozed until {by_id[key]['snoozed_until']}" for key, end in snoozes.items() if end > now}
    changes_at = list(snoozes.values())
    latest = {each.suite: each for each in sorted(releases, key=lambda each: each.order)}
    was_read = {each["name"] for each in compliance["suites"] if (each["latest_run"] or {}).get("engine")}
    unenforced: dict[str | None, list[str]] = {}  # as when a relationship's parent is deleted: nothing was mended
    for clause in [each for each in by_id.values() if each["state"] == "not_enforced"]:
        unenforced.setdefault(clause.get("suite"), []).append(clause["id"])
    blockages, sound = {}, set[Subject]()
    for suite in [] if contract.is_retired else contract.suites:
        clauses = [by_id[key] for key in suite.checks if key in by_id]
        changes_at += [datetime.fromisoformat(each["valid_until"]) for each in clauses if each.get("valid_until")]
        for clause in clauses:
            subject = Subject("clause", suite.name, clause["id"])
            if clause["state"] in SEVERITIES:
                troubles[subject] = _broken(clause, suite.checks[clause["id"]], muted or mutes.get(clause["id"]))
            elif clause["state"] in ("unverified", "not_run"):
                undecided.add(subject)
            elif clause["state"] == "pass":
                sound.add(subject)
        undecided |= {Subject("clause", suite.name, key) for key in unenforced.get(suite.name, [])}
        if suite.name not in was_read:  # until then, the clauses that depend on how data is stored are not listed
            undecided |= {Subject("clause", suite.name, key) for key in suite.checks.keys() - by_id.keys()}
        release = latest.get(suite.name)
        if held := sorted((each for each in blocked if each.suite == suite.name), key=lambda each: each.order):
            own = [Trouble(each.severity, each.summary, each.name, muted=muted) for each in held]
            blockages[Subject("delivery", suite.name)] = Blockage(own, bool(release and release.order > held[-1].order))
        is_only_a_feed = isinstance(suite.object.target, Unresolved) and (release or held)
        if not is_only_a_feed and (trouble := _unverified([c for c in clauses if c["id"] not in mutes], now, muted)):
            troubles[Subject("unverified", suite.name)] = trouble
        sound.add(Subject("unverified", suite.name))
        for expiry in sorted(expiries(suite, release.newest if release else {}), key=lambda each: each.at):
            changes_at.append(expiry.at)
            sound.add(Subject("stale_feed", suite.name, expiry.clause))
            if expiry.at < now:
                when = "" if expiry.is_sensitive else f" at {iso(expiry.at)}"
                troubles[Subject("stale_feed", suite.name, expiry.clause)] = Trouble(
                    expiry.severity,
                    f"its latest release went stale{when}, and none has followed",
                    iso(expiry.newest),
                    expected=suite.checks[expiry.clause].promise,
                    muted=muted or mutes.get(expiry.clause),
                )
    checked = frozenset(key for key, clause in by_id.items() if clause["state"] in ("pass", *SEVERITIES))
    ahead = [moment for moment in changes_at if moment > now]
    return Findings(troubles, frozenset(undecided), blockages, ahead, frozenset(sound - troubles.keys()), checked)


def _broken(clause: Json, check: Check, muted: str | None) -> Trouble:
    observed, summary = clause["observed"], _brief(clause["reason"] or clause["state"])
    expected = shortened(clause.get("expected") or check.promise, 300)
    return Trouble(clause["state"], summary, clause["checked_at"], observed, expected, _excess(check, observed), muted)


def _brief(reason: str) -> str:
    """An incident is kept, and its alerts travel, so neither quotes the data."""
    return shortened(without_examples(reason), 500)


def _excess(check: Check, observed: float | None) -> float | None:
    if observed is None:
        return None
    if any(limit.share_of for limit in check.limits) and not check.in_percent:
        return observed  # a count of offenders, whose limit is a share
    return min((abs(observed - float(end)) for limit in check.limits for end in limit.values), default=None)


def _unverified(clauses: Sequence[Json], now: datetime, muted: str | None) -> Trouble | None:
    overdue = [each for each in clauses if is_overdue(each, iso(now))]
    unverified = [each for each in clauses if each["state"] == "unverified"]
    waiting = [each for each in clauses if each["state"] == "not_run"]
    trouble = partial(
        Trouble, "fail", muted=muted, unchecked=[clause["id"] for clause in unverified or overdue or waiting]
    )
    if unverified:
        first = unverified[0]
        summary = f"{counted(len(unverified), 'clause')} could not be checked; {first['id']}: {first['reason']}"
        return trouble(_brief(summary), max(each.get("checked_at", "") for each in unverified))
    if overdue:
        return trouble(f"the run of {counted(len(overdue), 'clause')} is overdue", "")
    return trouble(f"{counted(len(waiting), 'clause')} never ran", "") if waiting else None
