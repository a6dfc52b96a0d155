"""A contract's book of incidents, with the alerts that are still to be sent.

An alert enters the outbox in the same write that opens its incident, and leaves once it is sent. So a crash may repeat
an alert, under the same id, and cannot lose one.
"""

import hashlib
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Literal

from lakepact.checks.metrics import SEVERITIES
from lakepact.formats import Json
from lakepact.model.timestamps import iso
from lakepact.monitoring.violations import Subject, Violation, Violations

FORMAT_VERSION = 1
MARKEDLY_WORSE = 3  # times as far past the limit as when it was last announced
PATIENCE = timedelta(hours=6)  # with a suite that is unverified, unless a second run finds it so
CLOSED_KEPT = 100


_SHOWN = ("id", "kind", "suite", "clause", "severity", "summary", "opened_at", "closed_at", "muted")


def empty_book() -> Json:
    return {
        "format_version": FORMAT_VERSION,
        "fingerprint": None,  # of the version whose names it uses
        "opened": 0,
        "incidents": [],
        "doubts": {},
        "deliveries": [],
        "outbox": [],
    }


def reviewed(book: Json, findings: Violations, contract_name: str, now: datetime) -> Json:
    """`contract_name` keeps the ids of different contracts' incidents apart."""
    review = _Review(deepcopy(book), contract_name, iso(now))
    violations, undecided = dict(findings.violations), set(findings.undecided)
    for subject, blocked_delivery in findings.blocked_deliveries.items():
        # One that a good delivery has already followed is still announced, and then resolved.
        unseen = [violation for violation in blocked_delivery.violations if violation.seen_in not in book["deliveries"]]
        for violation in unseen or ([] if blocked_delivery.is_over else blocked_delivery.violations[-1:]):
            review.observe(subject, violation)
        if blocked_delivery.is_over:
            review.end(subject, "resolved")
        undecided.add(subject)
    seen = [
        violation.seen_in
        for blocked_delivery in findings.blocked_deliveries.values()
        for violation in blocked_delivery.violations
    ]
    review.book["deliveries"] = sorted(seen) if findings.blocked_deliveries else book["deliveries"]
    review.book["doubts"] = {}
    for subject in [violation for violation in violations if violation.kind == "unverified"]:
        seen_in = violations[subject].seen_in
        doubt = book["doubts"].get(subject.suite, {"since": iso(now), "run": ""})
        review.book["doubts"][subject.suite] = doubt = {**doubt, "run": doubt["run"] or seen_in}
        is_confirmed = seen_in not in ("", doubt["run"]) or _patience_ends(doubt) <= now
        if not is_confirmed and subject not in review.open:
            del violations[subject]
    for subject in dict.fromkeys([*review.open, *violations]):
        if subject in undecided:
            continue
        if subject in violations:
            review.observe(subject, violations[subject])
        else:
            is_mended = subject in findings.sound and findings.checked >= {*review.open[subject].get("unchecked", ())}
            review.end(subject, "resolved" if is_mended else "closed")
    incidents = review.book["incidents"]
    forgotten = {each["id"] for each in [incident for incident in incidents if incident["closed_at"]][:-CLOSED_KEPT]}
    return {**review.book, "incidents": [incident for incident in incidents if incident["id"] not in forgotten]}


def next_review(book: Json | None, findings: Violations, now: datetime) -> datetime | None:
    if book and (book["outbox"] or book["doubts"]):
        return now  # an overdue run is asked for again at each sweep
    return min(findings.changes_at, default=None)


def renamed(book: Json, clauses: Mapping[str, str], suites: Mapping[str, str]) -> Json:
    """An incident follows its clause into a new version, and is not closed and opened again."""
    incidents = [
        {
            **incident,
            "suite": suites.get(incident["suite"], incident["suite"]),
            "clause": clauses.get(incident["clause"], incident["clause"]),
        }
        | ({"unchecked": [clauses.get(key, key) for key in incident["unchecked"]]} if "unchecked" in incident else {})
        for incident in book["incidents"]
    ]
    return {**book, "incidents": incidents}


def without_sent(book: Json, alert_ids: set[str]) -> Json:
    return {**book, "outbox": [each for each in book["outbox"] if each["id"] not in alert_ids]}


def shown_incidents(book: Json | None) -> list[Json]:
    """Newest first."""
    shown = [{key: each[key] for key in _SHOWN} for each in (book["incidents"] if book else [])]
    return sorted(shown, key=lambda each: (each["opened_at"], each["id"]), reverse=True)


def _patience_ends(doubt: Json) -> datetime:
    return datetime.fromisoformat(doubt["since"]) + PATIENCE


class _Review:
    def __init__(self, book: Json, contract_name: str, now: str) -> None:
        self.book, self._contract_name, self._now = book, contract_name, now
        self.open: dict[Subject, Json] = {}
        for incident in [incident for incident in book["incidents"] if not incident["closed_at"]]:
            subject = Subject(incident["kind"], incident["suite"], incident["clause"])
            if self.open.setdefault(subject, incident) is not incident:
                incident["closed_at"] = now  # a rename gave two the same subject

    def end(self, subject: Subject, event: Literal["resolved", "closed"]) -> None:
        """It is `resolved` only if a check found it mended, and `closed` if what it was about is no longer checked."""
        if incident := self.open.pop(subject, None):
            incident["closed_at"] = self._now
            incident.pop("unchecked", None)
            if incident["announced"]:
                self._announce(incident, event)

    def observe(self, subject: Subject, violation: Violation) -> None:
        incident = self.open.get(subject) or self._opened(subject)
        if violation.unchecked and (
            violation.seen_in or "unchecked" not in incident
        ):  # not while a new version awaits its run
            incident["unchecked"] = list(violation.unchecked)
        incident |= {key: getattr(violation, key) for key in ("severity", "summary", "observed", "expected", "muted")}
        last = incident["announced"]
        if not violation.muted and (last is None or _is_markedly_worse(violation, last)):
            incident["announced"] = {"severity": violation.severity, "excess": violation.excess}
            self._announce(incident, "worse" if last else "opened")

    def _opened(self, subject: Subject) -> Json:
        self.book["opened"] += 1
        name = hashlib.sha256(self._contract_name.encode()).hexdigest()[:10]
        incident = {"id": f"{name}-{self.book['opened']}", **asdict(subject), "opened_at": self._now}
        self.open[subject] = incident = {**incident, "closed_at": None, "announced": None, "alerts": 0}
        self.book["incidents"].append(incident)
        return incident

    def _announce(self, incident: Json, event: str) -> None:
        incident["alerts"] += 1
        about = {key: incident[key] for key in ("kind", "suite", "clause", "summary", "observed", "expected")}
        self.book["outbox"].append(
            {
                "id": f"{incident['id']}.{incident['alerts']}",
                "incident": incident["id"],
                "event": event,
                "at": self._now,
                "opened_at": incident["opened_at"],
                "severity": incident["announced"]["severity"],  # a resolution reaches whoever heard the worst
                **about,
            }
        )


def _is_markedly_worse(violation: Violation, last: Json) -> bool:
    rank, last_rank = SEVERITIES.index(violation.severity), SEVERITIES.index(last["severity"])
    if rank != last_rank:
        return rank > last_rank
    return bool(violation.excess and last["excess"] and violation.excess >= MARKEDLY_WORSE * last["excess"])
