"""Changes to what is not checked. A promise counts all the same, and only metadata is free to change."""

import re
from datetime import datetime
from fractions import Fraction
from typing import Any

from lakepact.contracts.diff.change import Change, Impact, difference, shown
from lakepact.contracts.diff.matching import Entry
from lakepact.contracts.ledger import UNCHECKED_PROMISES
from lakepact.documents.node import Node, exact_number
from lakepact.errors import CannotRun
from lakepact.model.durations import read_duration
from lakepact.model.timestamps import read_moment, read_time, seconds_of

_HOURS_IN_A_MONTH = 730
_MORE_IS_TIGHTER = {
    "availability",
    "av",
    "retention",
    "re",
    "throughput",
    "th",
    "endofsupport",
    "es",
    "endoflife",
    "el",
}
_LESS_IS_TIGHTER = {"latency", "ly", "freshness", "frequency", "fy", "errorrate", "er", "generalavailability", "ga"}
_LESS_IS_TIGHTER |= {"timetodetect", "td", "timetonotify", "tn", "timetorepair", "tr", "timeofavailability"}
_AMOUNT_KEYS = ("value", "percentage", "period", "threshold", "interval")  # all but the first are the legacy's
_WORDING = {"id", "name", "description", "businessImpact", "dimension", "method", "tags", "driver"}
_WORDING |= {"authoritativeDefinitions", "customProperties", "schedule", "scheduler"}


def node_of(entry: Entry | None) -> Node | None:
    return entry.clause.node if entry else None


def content_of(entry: Entry) -> Any:
    content = entry.clause.node.plain()
    if entry.clause.id == "contract:info":
        return {key: value for key, value in content.items() if key not in ("version", "title", "status")}
    is_custom_property = isinstance(content, dict) and entry.scope != "sla" and content.keys() == {"property", "value"}
    return content["value"] if is_custom_property else content


def declaration_change(before: Entry | None, after: Entry | None) -> Change | None:
    """Neither has a check."""
    entry = after or before
    assert entry
    old, new = (content_of(side) if side else None for side in (before, after))
    if before and after and old == new:
        return None
    message = (
        difference(old, new) if before and after else f"{'added' if after else 'removed'}: {shown(content_of(entry))}"
    )
    if any(side and side.clause.enforcement in UNCHECKED_PROMISES for side in (before, after)):
        state = "unverified" if entry.clause.enforcement == "unverified" else "not enforced"
        impact, message = _impact_on_a_promise(before, after), f"{message} ({state})"
    else:
        impact = _impact_of_metadata(entry.clause.id, new)
    is_news = (entry.key, new) in (("deprecated", True), ("status", "deprecated"))
    return Change(impact, entry.clause.id, message, node_of(before), node_of(after), is_news=is_news)


def _impact_of_metadata(clause_id: str, value: Any) -> Impact:
    is_retired = clause_id == "contract:status" and str(value).strip().lower() == "retired"
    return "breaking" if is_retired or clause_id == "contract:id" else "neutral"


def _impact_on_a_promise(before: Entry | None, after: Entry | None) -> Impact:
    if before is None or before.clause.enforcement == "metadata":
        return "stricter"
    if after is None or after.clause.enforcement == "metadata":
        return "breaking"
    old, new = before.clause.node, after.clause.node
    if not (old.members and new.members):
        return "breaking"
    changed = {key for key in {**old.members, **new.members} if old.get(key).plain() != new.get(key).plain()} - _WORDING
    if after.scope == "sla" and changed and changed <= {*_AMOUNT_KEYS, "unit"}:
        return _impact_on_a_service_level((new.get("property").text or after.key).strip().lower(), old, new)
    return "breaking" if changed else "neutral"


def _impact_on_a_service_level(kind: str, old: Node, new: Node) -> Impact:
    was, now = _amount(old), _amount(new)
    if was is None or now is None or was[1] != now[1]:
        return "breaking"
    if was == now:
        return "neutral"
    return "stricter" if kind in (_MORE_IS_TIGHTER if now > was else _LESS_IS_TIGHTER) else "breaking"


def _amount(level: Node) -> tuple[Fraction, str] | None:
    """A service level's value, and its unit."""
    text, unit = level.first_of(*_AMOUNT_KEYS).text.strip(), level.get("unit").text.strip().lower()
    try:
        duration = read_duration(text, unit)
    except CannotRun:
        pass
    else:
        return duration.amount * (_HOURS_IN_A_MONTH if duration.in_months else 1), "hours"
    if (number := exact_number(text.removesuffix("%").strip())) is not None:
        return Fraction(number), re.sub("^(%|percent(age)?)$", "", unit)
    if moment := read_moment(text):
        return seconds_of(moment), "moment"
    if time := read_time(text):
        return seconds_of(datetime.fromisoformat(f"2000-01-01T{time}Z")), "time of day"
    return None
